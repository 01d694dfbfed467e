---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_gdrcopy_state: "present"
gpuops_gdrcopy_packages: []
