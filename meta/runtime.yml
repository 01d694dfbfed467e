---
requires_ansible: ">=2.18.0"
plugin_routing:
  modules:
    common: { action_plugin: gpuops.slurm.run_cached }
    container_service: { action_plugin: gpuops.slurm.run_cached }
    dcgm: { action_plugin: gpuops.slurm.run_cached }
    firewall: { action_plugin: gpuops.slurm.run_cached }
    image: { action_plugin: gpuops.slurm.run_cached }
    job_hooks: { action_plugin: gpuops.slurm.run_cached }
    munge: { action_plugin: gpuops.slurm.run_cached }
    munge_key: { action_plugin: gpuops.slurm.run_cached }
    nccl_dumps: { action_plugin: gpuops.slurm.run_cached }
    nccl_inspector_preconf: { action_plugin: gpuops.slurm.run_cached }
    node_exporter: { action_plugin: gpuops.slurm.run_cached }
    node_facts: { action_plugin: gpuops.slurm.run_cached }
    node_records: { action_plugin: gpuops.slurm.run_cached }
    nvidia_driver: { action_plugin: gpuops.slurm.run_cached }
    nvidia_repository: { action_plugin: gpuops.slurm.run_cached }
    prometheus: { action_plugin: gpuops.slurm.run_cached }
    rdma: { action_plugin: gpuops.slurm.run_cached }
    slurm_controller: { action_plugin: gpuops.slurm.run_cached }
    slurm_daemon: { action_plugin: gpuops.slurm.run_cached }
    slurm_verify: { action_plugin: gpuops.slurm.run_cached }
    spank_build: { action_plugin: gpuops.slurm.run_cached }
    spank_plugin: { action_plugin: gpuops.slurm.run_cached }
    units: { action_plugin: gpuops.slurm.run_cached }
