---
- name: Apply the role burn_in
  vars: { preflight_role: burn_in, preflight_lock: false }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Test the nodes
      ansible.builtin.import_tasks: converge.yml
