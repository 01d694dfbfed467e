---
argument_specs:
  main:
    short_description: Keep or install the NVIDIA driver on GPU nodes
    description: A driver that is there stays, unless a version is named.
    examples: |
      - hosts: gpu_nodes
        roles:
          - role: gpuops.slurm.nvidia_driver
            gpuops_driver_reboot: true
    options:
      gpuops_driver_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) releases the holds, and leaves the driver to you.
      gpuops_driver_version:
        type: str
        description: The whole version to have. A node with no driver otherwise gets the default of C(versions.yml).
      gpuops_driver_packages:
        type: list
        elements: str
        default: []
        description:
          - Other package names than the open driver, the persistence daemon and Fabric Manager. All must have the
            version of the driver.
      gpuops_driver_reboot:
        type: bool
        default: false
        description: Reboot an idle node when the driver needs it.
