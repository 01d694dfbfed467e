---
- name: Tie SSH logins to jobs
  gpuops.slurm.pam_adopt:
    state: "{{ 'present' if wanted else 'absent' }}"
    slurm: "{{ gpuops.slurm.pam }}"
    rules: "{{ lookup('ansible.builtin.template', 'rules.j2') }}"
    admins: "{{ gpuops.settings.pam_admins }}"
    logins: "{{ [ansible_user] if ansible_user is defined else [] }}"
  vars:
    wanted: "{{ gpuops.wanted.pam_adopt and group_names | intersect(['slurm_head', 'slurm_login']) == [] }}"
  when: "'pam_adopt' in gpuops.facts.components or (gpuops.wanted.pam_adopt and wanted)"
