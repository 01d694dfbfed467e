---
argument_specs:
  main:
    short_description: Install the gpuops command on every host
    description: Hosts need no package index, since Ansible sends all files.
    examples: |
      - hosts: all
        roles:
          - gpuops.slurm.runtime
    options:
      gpuops_runtime_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) removes C(/opt/gpuops).
      gpuops_wheel_directory:
        type: path
        description:
          - A directory on the Ansible machine with the wheels that C(roles/runtime/files/wheels.sha256) lists, for a
            site without a package index.
