---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# container_service_name:
# container_service_image:
container_service_options: []
container_service_command: []
container_service_wrapper: []
container_service_gpus: false
container_service_state: "present"
