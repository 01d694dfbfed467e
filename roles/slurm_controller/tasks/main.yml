---
- name: Apply the role slurm_controller
  vars: { preflight_role: slurm_controller }
  block:
    - name: Survey the host, plan, and set up what the role needs
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: before_role, rolespec_validate: false }
    - name: Set up munge
      ansible.builtin.import_role: { name: gpuops.slurm.munge, tasks_from: converge, rolespec_validate: false }
    - name: Bring Slurm's files up to date
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: after_role, rolespec_validate: false }
