---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_flight_recorder_state:
gpuops_nccl_inspector_state: "present"
gpuops_nccl_inspector_libraries: []
# gpuops_nccl_version:
gpuops_nccl_roots: []
gpuops_nccl_dump_root: "/home/nccl-inspector"
gpuops_nccl_dump_days: 14
gpuops_nccl_dump_mb: 200000
gpuops_nccl_dump_min_free_mb: 1024
