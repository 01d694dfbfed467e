---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_lmod_state:
gpuops_lmod_paths: []
