---
- name: Apply the role job_reports
  ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: role, rolespec_validate: false }
  vars: { preflight_role: job_reports }
