---
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml

- name: Set up every host, and the controller
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  become: true
  roles:
    - { role: gpuops.slurm.common, tags: common }
    - { role: gpuops.slurm.munge, tags: munge }
    # What Slurm's files name goes in before they do, and comes out after.
    - role: gpuops.slurm.runtime
      when: "'runtime' not in gpuops_cluster.removed_after_slurm"
      tags: [runtime, job_hooks]
    - role: gpuops.slurm.spank_plugin
      when: "'spank_plugin' not in gpuops_cluster.removed_after_slurm"
      tags: [spank_plugin, job_hooks]
    - role: gpuops.slurm.job_hooks
      when: "'job_hooks' not in gpuops_cluster.removed_after_slurm"
      tags: job_hooks
    - { role: gpuops.slurm.slurm_controller, tags: [slurm, job_hooks] }
  tasks:
    - name: Remove what Slurm's files no longer name
      ansible.builtin.include_role:
        name: gpuops.slurm.{{ item }}
        apply: { tags: always }
      loop: "{{ gpuops_cluster.removed_after_slurm }}"
      when: slurm_controller_result is defined
      tags: always

- name: Set up compute nodes
  hosts: slurm_compute
  gather_facts: false
  become: true
  roles:
    - { role: gpuops.slurm.slurm_compute, tags: slurm }

- name: Set up login nodes
  hosts: ~^slurm_(head|login)$,!slurm_head,!slurm_compute
  gather_facts: false
  become: true
  roles:
    - { role: gpuops.slurm.slurm_login, tags: slurm }
