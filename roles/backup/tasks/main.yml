---
- name: Apply the role backup
  vars: { preflight_role: backup, preflight_lock: false }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Back up the head
      ansible.builtin.import_tasks: converge.yml
