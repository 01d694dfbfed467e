---
argument_specs:
  main:
    short_description: Prove that the cluster works, by running jobs
    description:
      - Runs short jobs with none, one and all of each node's GPUs, and checks from inside what they see.
    options:
      gpuops_verify_user:
        type: str
        default: root
        description:
          - Who submits the jobs. Cluster-wide.
      gpuops_verify_timeout:
        type: int
        default: 60
        description:
          - Seconds that a job may wait for a busy node, before that node counts as not verified. Cluster-wide.
