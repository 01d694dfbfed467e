---
container_service_options: []
container_service_command: []
container_service_wrapper: []
container_service_gpus: false
container_service_state: present
