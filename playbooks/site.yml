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
    - { role: gpuops.slurm.slurm_controller, tags: slurm }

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
