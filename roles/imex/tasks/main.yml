---
- name: Apply the role imex
  ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: role, rolespec_validate: false }
  vars: { preflight_role: imex }
