---
- name: Back up the head
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight: { step: inventory }
    - name: Survey the head, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
    - name: Back up the head
      ansible.builtin.import_role: { name: gpuops.slurm.backup, tasks_from: converge, rolespec_validate: false }
