---
requires_ansible: ">=2.18.0"
plugin_routing:
  modules:
    dcgm_exporter: { action_plugin: gpuops.slurm._component }
    job_hooks: { action_plugin: gpuops.slurm._component }
    nccl_inspector: { action_plugin: gpuops.slurm._component }
    nccl_inspector_preconf: { action_plugin: gpuops.slurm._component }
    tcpxo: { action_plugin: gpuops.slurm._component }
    slurm_accounts: { action_plugin: gpuops.slurm._run_cached }
    slurm_node: { action_plugin: gpuops.slurm._run_cached }
