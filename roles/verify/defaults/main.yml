---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_verify_user: "root"
gpuops_verify_timeout: 60
# gpuops_verify_alert:
