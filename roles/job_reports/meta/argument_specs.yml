---
argument_specs:
  main:
    short_description: Give C(gpuops job) its sources
    description:
      - Compute nodes hand out job records on port 942 of the cluster address, to callers whom munge vouches for.
    examples: |
      - hosts: all
        vars:
          gpuops_prometheus_url: http://10.0.0.5:9090
        roles:
          - role: gpuops.slurm.job_reports
    options:
      gpuops_job_reports_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) closes the port.
      gpuops_hang_seconds:
        type: int
        default: 300
        description: A job whose collectives have made no progress for this long is told so. 0 turns that off.
