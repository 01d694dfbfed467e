---
argument_specs:
  main:
    short_description: Install the gpuops command on every host
    description:
      - Hosts need no package index, since the controller sends all files.
    options:
      gpuops_runtime_state:
        type: str
        choices: [present, absent]
        default: present
        description:
          - V(absent) removes C(/opt/gpuops). Cluster-wide.
      gpuops_wheel_directory:
        type: path
        description:
          - A directory on the controller with the wheels that C(roles/runtime/files/wheels.sha256) lists, for a
            site without a package index.
