---
- name: Work out what the cluster should be
  ansible.builtin.import_playbook: preflight.yml

- name: Test GPUs and fabric at length
  hosts: slurm_compute
  gather_facts: false
  strategy: >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - name: Test the nodes
      ansible.builtin.import_role: { name: gpuops.slurm.burn_in, tasks_from: converge, rolespec_validate: false }
