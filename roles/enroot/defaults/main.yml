---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_enroot_state: "present"
gpuops_enroot_packages: []
gpuops_enroot_imports: true
gpuops_enroot_root: "/var/lib/enroot"
gpuops_enroot_cache_days: 14
gpuops_enroot_conf: {}
