---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_usage_state: "present"
gpuops_idle_seconds: 2700
gpuops_idle_cancel_partitions: []
gpuops_idle_cancel_qos: []
gpuops_idle_grace_seconds: 900
