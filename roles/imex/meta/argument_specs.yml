---
argument_specs:
  main:
    short_description: Let a job's nodes share GPU memory within an NVLink domain
    description:
      - It acts only where several nodes report one NVLink domain, and needs Slurm 24.05 and the job hooks. Slurm gives
        each job an IMEX channel of its own.
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.imex
    options:
      gpuops_imex_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) leaves IMEX and C(SwitchType) to you.
