---
ansible_user: admin

# Every container sees the host's few CPUs. GPU nodes claim 16, so that jobs can share a node as on real hardware.
gpuops_slurm_conf:
  SlurmdParameters: config_overrides
