---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_alertmanager_state: "present"
gpuops_alertmanager_receivers: []
gpuops_alertmanager_config: {}
