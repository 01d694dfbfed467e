---
- name: Apply the role slurm_compute
  vars: { preflight_role: slurm_compute }
  block:
    - name: Survey the host, plan, and set up what the role needs
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: before_role, rolespec_validate: false }
    - name: Set up munge
      ansible.builtin.import_role: { name: gpuops.slurm.munge, tasks_from: converge, rolespec_validate: false }
    - name: Bring Slurm's files up to date
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: after_role, rolespec_validate: false }
    - name: Run slurmd, with its configuration from the controller
      gpuops.slurm._component: { name: slurm_compute }
      become: true
