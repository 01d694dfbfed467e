---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_node_exporter_state: "present"
gpuops_node_exporter_options: []
