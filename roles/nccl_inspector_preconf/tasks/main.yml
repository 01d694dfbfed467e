---
- name: Apply the role nccl_inspector_preconf
  vars: { preflight_role: nccl_inspector_preconf }
  block:
    - name: Survey the host, plan, and set up what the role needs
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: before_role, rolespec_validate: false }
    - name: Set up the dump root
      ansible.builtin.import_role:
        { name: gpuops.slurm.nccl_inspector, tasks_from: dump_root, rolespec_validate: false }
    - name: Put PreConf into other roots
      gpuops.slurm._component: { name: nccl_inspector_preconf }
      become: true
    - name: Bring Slurm's files up to date
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: after_role, rolespec_validate: false }
