---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_manage_slurm: true
# gpuops_slurm_prefix:
# gpuops_slurm_conf_path:
gpuops_leave: false
