---
- name: Accounting
  ansible.builtin.import_role: { name: gpuops.slurm.accounting, rolespec_validate: false }
  when: gpuops.wanted.accounting
  tags: [slurm, accounting]
- name: The controller
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_controller, rolespec_validate: false }
  when: not gpuops_cluster.joined
  tags: [slurm, accounting, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack, tcpxo, pam_adopt]
- name: Or the site's Slurm
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_join, rolespec_validate: false }
  when: gpuops_cluster.joined
  tags: [slurm, accounting, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack, tcpxo, pam_adopt]
- name: Accounts
  ansible.builtin.import_role: { name: gpuops.slurm.accounting, tasks_from: accounts, rolespec_validate: false }
  when: gpuops.wanted.accounting
  tags: accounting

- name: Say where NCCL Inspector can be had
  ansible.builtin.debug:
    msg: >-
      NCCL Inspector is not installed, because gpuops_nccl_inspector_libraries is empty. Nebius publishes it as the
      package libnccl-profiler-inspector (github.com/nebius/slurm-deb-packages); NVIDIA's instructions for building
      it are in plugins/profiler/inspector of github.com/NVIDIA/nccl. See docs/nccl-inspector.md.
  when: gpuops.settings.nccl_inspector_state == 'present' and not gpuops.wanted.nccl_inspector
  run_once: true # noqa: run-once[task]
  tags: nccl_inspector

- name: Remove what Slurm's files no longer name
  ansible.builtin.include_role:
    name: gpuops.slurm.{{ item }}
    apply: { tags: always }
  loop: "{{ gpuops_cluster.removed_after_slurm }}"
  when:
    - slurm_controller_result is defined
    - item in (gpuops_cluster.head if item == 'accounting' else gpuops).facts.components
  tags: always
