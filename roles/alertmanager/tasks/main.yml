---
- name: Apply the role alertmanager
  vars: { preflight_role: alertmanager }
  block:
    - name: Survey the host, plan, and set up what the role needs
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: before_role, rolespec_validate: false }
    - name: Set up alertmanager
      ansible.builtin.import_tasks: converge.yml
    - name: Bring Slurm's files up to date
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: after_role, rolespec_validate: false }
