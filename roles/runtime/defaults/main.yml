---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_runtime_state: "present"
# gpuops_wheel_directory:
