---
argument_specs:
  main:
    short_description: Keep the ledger for C(gpuops usage), and tell jobs whose GPUs are idle
    description:
      - Both run on the head. The ledger needs Slurm's accounting, and answers on port 944 to callers whom munge vouches
        for. Idle GPUs are found through Prometheus.
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.usage
            gpuops_idle_cancel_qos: [scavenger]
    options:
      gpuops_usage_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) stops both. The ledger stays.
      gpuops_idle_seconds:
        type: int
        default: 2700
        context: { cluster_wide: true }
        description:
          - A job whose GPUs have all been idle for this long is told so. It is also the time after which the alert
            C(GpuIdleInJob) fires.
      gpuops_idle_cancel_partitions:
        type: list
        elements: str
        default: []
        context: { cluster_wide: true }
        description: The partitions in which such a job is also cancelled.
      gpuops_idle_cancel_qos:
        type: list
        elements: str
        default: []
        context: { cluster_wide: true }
        description: The QOS under which such a job is also cancelled.
      gpuops_idle_grace_seconds:
        type: int
        default: 900
        context: { cluster_wide: true }
        description: How long such a job must stay idle after it was told, before it is cancelled.
