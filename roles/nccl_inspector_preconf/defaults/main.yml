---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_nccl_inspector_preconf_state: "present"
gpuops_nccl_all_jobs: false
gpuops_nccl_preconf_enabled: true
# gpuops_nccl_dump_dir:
gpuops_nccl_prom_dump: false
gpuops_nccl_dump_verbose: false
gpuops_nccl_dump_interval_us: 500000
gpuops_nccl_ring_size: 4096
gpuops_nccl_min_size_bytes: 0
