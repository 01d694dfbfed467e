---
- name: Run slurmdbd
  ansible.builtin.import_role: { name: gpuops.slurm.accounting, tasks_from: converge, rolespec_validate: false }
  when: gpuops.wanted.accounting
  tags: [slurm, accounting]
- name: Configure our own controller
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_controller, tasks_from: converge, rolespec_validate: false }
  tags: [slurm, accounting, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack, tcpxo, pam_adopt, sssd, topology]
- name: Add our settings to the site's Slurm
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_join, tasks_from: converge, rolespec_validate: false }
  when: gpuops_cluster.joined
  tags: [slurm, accounting, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack, tcpxo, pam_adopt, sssd]
- name: Declare accounts
  ansible.builtin.import_role: { name: gpuops.slurm.accounting, tasks_from: accounts, rolespec_validate: false }
  tags: accounting
- name: Remove what Slurm's files no longer name
  gpuops.slurm._component: { name: preflight, step: remove }
  tags: always
