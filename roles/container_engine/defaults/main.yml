---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_container_engine_state: "present"
# gpuops_container_toolkit_version:
gpuops_registries: []
