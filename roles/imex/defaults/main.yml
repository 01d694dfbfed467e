---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_imex_state: "present"
