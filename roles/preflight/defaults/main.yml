---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_node_name:
# gpuops_address:
# gpuops_like:
# gpuops_network:
gpuops_accept_hardware_loss: false
gpuops_slurm_packages: "distribution"
# gpuops_slurm_version:
# gpuops_slurm_repository:
gpuops_module_cache: true
gpuops_lock_seconds: 1800
gpuops_lock_break: false
gpuops_slurm_upgrade: false
