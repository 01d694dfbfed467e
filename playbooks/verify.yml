---
- name: Work out what the cluster should be
  ansible.builtin.import_playbook: preflight.yml

- name: Prove by running jobs that it is
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  strategy: >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - name: Submit jobs
      ansible.builtin.import_role: { name: gpuops.slurm.verify, tasks_from: converge, rolespec_validate: false }
