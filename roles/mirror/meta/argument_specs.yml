---
argument_specs:
  main:
    short_description: List what a cluster without internet needs
    description: This is the work of the playbook C(mirror). Run it once for each operating system and architecture.
    examples: |
      - hosts: localhost
        roles:
          - role: gpuops.slurm.mirror
            gpuops_mirror_os: ubuntu 24.04
    options:
      gpuops_mirror_directory:
        type: str
        default: mirror
        description: Where on the Ansible machine the lists and C(wheels/) go.
      gpuops_mirror_os:
        type: str
        default: debian 13
        description: The hosts' operating system, such as V(ubuntu 24.04).
      gpuops_mirror_architecture:
        type: str
        choices: [x86_64, aarch64]
        default: x86_64
        description: The hosts' architecture.
