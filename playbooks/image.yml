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
    - gpuops.slurm.runtime
    - gpuops.slurm.spank_plugin
