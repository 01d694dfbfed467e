---
argument_specs:
  main:
    short_description: List what a cluster without internet needs
    description:
      - For the playbook C(mirror). Run it once for each operating system and architecture.
    options:
      gpuops_mirror_directory:
        type: str
        default: mirror
        description:
          - Where on the controller the lists and C(wheels/) go.
      gpuops_mirror_os:
        type: str
        default: debian 13
        description:
          - The hosts' operating system, such as V(ubuntu 24.04).
      gpuops_mirror_architecture:
        type: str
        choices: [x86_64, aarch64]
        default: x86_64
        description:
          - The hosts' architecture.
