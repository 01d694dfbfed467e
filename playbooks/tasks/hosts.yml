---
- name: Set host defaults
  ansible.builtin.import_role: { name: gpuops.slurm.common, tasks_from: converge, rolespec_validate: false }
  tags: common
- { name: Synchronise the clock, gpuops.slurm._component: { name: time_sync }, tags: time_sync }
- name: Set up munge
  ansible.builtin.import_role: { name: gpuops.slurm.munge, tasks_from: converge, rolespec_validate: false }
  tags: munge
# These two are included, so that their tasks cost nothing where they are not used.
- name: Share directories
  ansible.builtin.include_role:
    { name: gpuops.slurm.nfs, tasks_from: converge, rolespec_validate: false, apply: { tags: always } }
  when: gpuops.settings.nfs_shares != []
  tags: nfs
- name: Create users
  ansible.builtin.include_role:
    { name: gpuops.slurm.users, tasks_from: converge, rolespec_validate: false, apply: { tags: always } }
  when: gpuops.settings.users != []
  tags: users
- { name: Take users from the directory, gpuops.slurm._component: { name: sssd }, tags: sssd }
- { name: Install Lmod, gpuops.slurm._component: { name: lmod }, tags: lmod }
- { name: Install Apptainer, gpuops.slurm._component: { name: apptainer }, tags: apptainer }
- { name: Install GDRCopy, gpuops.slurm._component: { name: gdrcopy }, tags: [gdrcopy, gpu_stack] }
- { name: Prepare GPUDirect RDMA, gpuops.slurm._component: { name: rdma }, tags: [rdma, gpu_stack] }
- { name: Install IMEX, gpuops.slurm._component: { name: imex }, tags: topology }
- { name: Run DCGM, gpuops.slurm._component: { name: dcgm }, tags: [dcgm, gpu_stack] }
- name: Set up the container engine
  gpuops.slurm._component: { name: container_engine }
  tags: [container_engine, gpu_stack, tcpxo]

# What Slurm's files name is installed before they change, and removed afterwards.
- name: Install the gpuops command
  gpuops.slurm._component: { name: runtime }
  tags: [runtime, job_hooks, repair, nccl_inspector, bench, tcpxo, pyxis, gpu_stack, topology]
- name: Install the SPANK plugin
  ansible.builtin.import_role: { name: gpuops.slurm.spank_plugin, tasks_from: converge, rolespec_validate: false }
  tags: [spank_plugin, job_hooks, nccl_inspector, pyxis, gpu_stack, topology]
- name: Install the job hooks
  gpuops.slurm._component: { name: job_hooks }
  tags: [job_hooks, pyxis, gpu_stack, topology]
- { name: Watch and repair the GPUs, gpuops.slurm._component: { name: repair }, tags: [repair, job_hooks] }
- name: Install NCCL Inspector
  ansible.builtin.import_role: { name: gpuops.slurm.nccl_inspector, tasks_from: converge, rolespec_validate: false }
  tags: nccl_inspector
- { name: Install PreConf, gpuops.slurm._component: { name: nccl_inspector_preconf }, tags: nccl_inspector }
- { name: Install enroot, gpuops.slurm._component: { name: enroot }, tags: [enroot, pyxis, gpu_stack] }
- { name: Install pyxis, gpuops.slurm._component: { name: pyxis }, tags: [pyxis, gpu_stack] }
- { name: Set up the benchmark launcher, gpuops.slurm._component: { name: bench }, tags: bench }
- { name: Set up GPUDirect-TCPXO, gpuops.slurm._component: { name: tcpxo }, tags: tcpxo }
