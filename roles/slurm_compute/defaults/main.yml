---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_slurm_node: {}
# gpuops_gpu_type:
gpuops_memory_margin_percent: 5
