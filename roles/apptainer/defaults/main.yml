---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_apptainer_state: "present"
gpuops_apptainer_packages: []
