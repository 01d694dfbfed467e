---
- name: Apply the role remove_nodes
  vars: { preflight_role: remove_nodes, preflight_lock: false }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Empty the nodes
      ansible.builtin.import_tasks: converge.yml
