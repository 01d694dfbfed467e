---
argument_specs:
  main:
    short_description: Give GPU nodes a container engine for services
    description:
      - Docker or podman, whichever is there, or else podman. Ubuntu 22.04 gets Docker, since its podman cannot pass
        GPUs to a container.
    examples: |
      - hosts: gpu_nodes
        roles:
          - gpuops.slurm.container_engine
    options:
      gpuops_container_engine_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) removes the credentials and releases the holds.
      gpuops_container_toolkit_version:
        type: str
        description:
          - The version of NVIDIA's container toolkit to have. A node with none otherwise gets the default of
            C(versions.yml). 1.17.7 is refused, since it breaks enroot.
      gpuops_registries:
        type: list
        elements: dict
        default: []
        no_log: true
        description: Credentials for the registries that services come from.
        options:
          registry:
            type: str
            required: true
            description: Its host name, such as V(nvcr.io).
          username:
            type: str
            description: The user.
          password:
            type: str
            no_log: true
            description: The password or token.
          helper:
            type: str
            description: A credential helper instead of a password, such as V(gcloud).
