---
argument_specs:
  main:
    short_description: Run a container as a systemd unit
    description:
      - For other roles and your own playbooks. It works alike under Docker and podman, and needs no registry to
        start.
    options:
      container_service_name:
        description:
          - Of the unit and the container.
        type: str
        required: true
      container_service_image:
        description:
          - The image, with its registry and tag.
        type: str
        required: true
      container_service_options:
        description:
          - For C(run). The network is always the host's.
        type: list
        elements: str
        default: []
      container_service_command:
        description:
          - What follows the image.
        type: list
        elements: str
        default: []
      container_service_wrapper:
        description:
          - A command on the host that is given the engine's command to run.
        type: list
        elements: str
        default: []
      container_service_gpus:
        description:
          - Give it all GPUs.
        type: bool
        default: false
      container_service_state:
        description:
          - Whether to have it.
        type: str
        choices: [present, absent]
        default: present
