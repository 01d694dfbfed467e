---
argument_specs:
  main:
    short_description: Update compute nodes a few at a time
    description: This is the work of the playbook C(rolling_update).
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.rolling_update
            gpuops_rolling_upgrade: true
    options:
      gpuops_rolling_batch:
        type: str
        default: 10%
        context: { cluster_wide: true }
        description: How many nodes at a time, as a number or a percentage.
      gpuops_rolling_max_failures:
        type: int
        default: 0
        context: { cluster_wide: true }
        description: How many nodes may fail before no further batch is begun.
      gpuops_rolling_wait_seconds:
        type: int
        default: 86400
        description: How long to wait for a node's jobs. After that it is resumed, and left for the next run.
      gpuops_rolling_upgrade:
        type: bool
        default: false
        description: Also upgrade the distribution's packages, apart from those that are held.
      gpuops_rolling_reboot:
        type: bool
        default: false
        description: Also reboot each node.
      gpuops_rolling_id:
        type: str
        description: Any new text, such as the date, makes nodes that have had the same update get it again.
      gpuops_rolling_health_seconds:
        type: int
        default: 120
        description: How long a node may take to pass C(gpuops health) afterwards.
