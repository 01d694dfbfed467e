---
- name: Choose the head to work through
  hosts: ~^slurm_head$
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  tasks:
    - name: Ask the first head
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: probe, rolespec_validate: false }

- name: Back up the head
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight: { step: inventory }
    - name: Survey the head, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
    - name: Back up the head
      ansible.builtin.import_role: { name: gpuops.slurm.backup, tasks_from: converge, rolespec_validate: false }
