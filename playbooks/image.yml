---
- name: Refuse what cannot work
  ansible.builtin.import_playbook: preflight.yml
  vars:
    preflight_image: true

- name: Install software, and configure nothing
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  become: true
  roles:
    - gpuops.slurm.image
    - { role: gpuops.slurm.runtime, when: gpuops.wanted.runtime }
    - { role: gpuops.slurm.spank_plugin, when: gpuops.wanted.spank_plugin }
    - { role: gpuops.slurm.nccl_inspector, when: gpuops.wanted.nccl_inspector }
    - { role: gpuops.slurm.nccl_inspector_preconf, when: gpuops.wanted.nccl_inspector_preconf }
