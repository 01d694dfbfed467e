---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_prometheus_state: "present"
# gpuops_prometheus_url:
gpuops_prometheus_retention_days: 30
# gpuops_prometheus_retention_gb:
gpuops_monitoring_interval: 15
