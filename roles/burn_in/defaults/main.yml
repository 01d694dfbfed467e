---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_burn_in_diag_level: 3
# gpuops_burn_in_nccl_test:
gpuops_burn_in_srun_options: ["--mpi=pmix"]
gpuops_burn_in_size: "8G"
gpuops_burn_in_node_floor: 0
gpuops_burn_in_pair_floor: 0
gpuops_burn_in_tolerance_percent: 10
gpuops_burn_in_wait_seconds: 3600
gpuops_burn_in_resume: false
