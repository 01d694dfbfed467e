---
argument_specs:
  main:
    short_description: Run DCGM on GPU nodes, with one host engine
    description: A DCGM that is there stays, unless a version is named.
    examples: |
      - hosts: gpu_nodes
        roles:
          - gpuops.slurm.dcgm
    options:
      gpuops_dcgm_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the engine.
      gpuops_dcgm_version:
        type: str
        description: A 4.x or 3.x version to have. A node with none otherwise gets the default of C(versions.yml).
