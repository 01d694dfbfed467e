---
argument_specs:
  main:
    short_description: Export Slurm's nodes, queue and scheduler
    description: A timer on the head leaves them for the node exporter.
    examples: |
      - hosts: controller
        roles:
          - gpuops.slurm.slurm_metrics
    options:
      gpuops_slurm_metrics_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the timer.
