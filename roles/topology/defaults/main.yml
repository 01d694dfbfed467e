---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_topology_state: "present"
gpuops_topology_switches: []
