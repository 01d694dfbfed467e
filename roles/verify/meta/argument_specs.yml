---
argument_specs:
  main:
    short_description: Prove that the cluster works, by running jobs
    description: Runs short jobs with none, one and all of each node's GPUs, and checks from inside what they see.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - role: gpuops.slurm.verify
            gpuops_verify_timeout: 300
    options:
      gpuops_verify_user:
        type: str
        default: root
        context: { cluster_wide: true }
        description: Who submits the jobs.
      gpuops_verify_timeout:
        type: int
        default: 60
        context: { cluster_wide: true }
        description: Seconds that a job may wait for a busy node, before that node counts as not verified.
      gpuops_verify_alert:
        type: str
        choices: [page, warn, info]
        context: { cluster_wide: true, one_run: true }
        description: Also sends an alert of this severity through Alertmanager, and fails unless it is delivered.
