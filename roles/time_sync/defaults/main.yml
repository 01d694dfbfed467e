---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_time_sync_state:
gpuops_time_servers: []
