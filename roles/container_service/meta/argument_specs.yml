---
argument_specs:
  main:
    short_description: Run a container as a systemd unit
    description:
      - For other roles and your own playbooks. It works alike under Docker and podman, and needs no registry to
        start.
    examples: |
      - hosts: gpu_nodes
        roles:
          - role: gpuops.slurm.container_service
            container_service_name: node-agent
            container_service_image: registry.example.org/node-agent:1.0
    options:
      container_service_name:
        description: The name of the unit and of the container.
        type: str
        required: true
      container_service_image:
        description: The image, with its registry and tag.
        type: str
        required: true
      container_service_options:
        description: Options for the engine's C(run) command. The network is always the host's.
        type: list
        elements: str
        default: []
      container_service_command:
        description: The command and its arguments.
        type: list
        elements: str
        default: []
      container_service_wrapper:
        description: A command on the host that is given the engine's command to run.
        type: list
        elements: str
        default: []
      container_service_gpus:
        description: Give the container all GPUs.
        type: bool
        default: false
      container_service_state:
        description: V(absent) stops the container and removes its unit.
        type: str
        choices: [present, absent]
        default: present
