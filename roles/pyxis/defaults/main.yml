---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_pyxis_state: "present"
gpuops_pyxis_packages: []
