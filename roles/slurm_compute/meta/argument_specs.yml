---
argument_specs:
  main:
    short_description: Run slurmd on a node that runs jobs
    description:
      - The node fetches Slurm's files from the controller. A local C(slurm.conf) is moved to
        C(/var/lib/gpuops/originals).
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.slurm_compute
            gpuops_memory_margin_percent: 10
    options:
      gpuops_slurm_node:
        type: dict
        default: {}
        description:
          - Settings for the node's line in C(slurm.conf), such as C(Weight) or C(CoreSpecCount). Each replaces what
            was measured; V(null) removes it.
      gpuops_gpu_type:
        type: str
        description: The GPUs' type in Slurm, as in C(--gres=gpu:h100:8). By default taken from the model.
      gpuops_memory_margin_percent:
        type: int
        default: 5
        description: The share of the node's memory that jobs do not get, from 2 to 90.
