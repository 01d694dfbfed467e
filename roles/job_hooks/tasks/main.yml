---
- name: Give the hooks their settings and the node's recorded hardware
  gpuops.slurm.job_hooks:
    state: "{{ gpuops.settings.job_hooks_state }}"
    settings: "{{ lookup('gpuops.slurm.planned', 'node').hooks }}"
    boot_units: [gpuops-restore-ecc.service]
    files:
      - path: /etc/systemd/system/gpuops-restore-ecc.service
        content: "{{ lookup('ansible.builtin.file', 'restore-ecc.service', rstrip=false) }}"
  when: "'slurm_compute' in group_names"
  register: job_hooks_result
