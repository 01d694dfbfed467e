---
- name: Work out what the cluster should be
  ansible.builtin.import_playbook: preflight.yml

- name: Prove by running jobs that it is
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  become: true
  roles:
    - gpuops.slurm.verify
