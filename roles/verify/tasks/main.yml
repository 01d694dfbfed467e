---
- name: Apply the role verify
  vars: { preflight_role: verify, preflight_lock: false }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Submit jobs
      ansible.builtin.import_tasks: converge.yml
