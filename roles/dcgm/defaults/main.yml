---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_dcgm_state: "present"
# gpuops_dcgm_version:
