---
- name: Apply the role nvidia_repository
  ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: role, rolespec_validate: false }
  vars: { preflight_role: nvidia_repository }
