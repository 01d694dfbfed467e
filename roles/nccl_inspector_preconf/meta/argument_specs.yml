---
argument_specs:
  main:
    short_description: Let jobs turn NCCL Inspector on with --nccl-inspector
    description:
      - A part of our SPANK plugin. A job can override each setting but the first two.
    options:
      gpuops_nccl_inspector_preconf_state:
        type: str
        choices: [present, absent]
        default: present
        description:
          - V(absent) takes the options away, and keeps the library. Cluster-wide.
      gpuops_nccl_all_jobs:
        type: bool
        default: false
        description:
          - Profile every job that does not opt out. Cluster-wide.
      gpuops_nccl_preconf_enabled:
        type: bool
        default: true
        description:
          - Nebius's C(enabled). If false, C(NCCL_INSPECTOR_ENABLE=1) alone does nothing. Cluster-wide.
      gpuops_nccl_dump_dir:
        type: path
        description:
          - A pattern for directories instead of the dump root, with C(%j) for the job, C(%s) for the step and C(%J)
            for both. These are neither pruned nor found by job id. Cluster-wide.
      gpuops_nccl_prom_dump:
        type: bool
        default: false
        description:
          - Write Prometheus files instead of records. Cluster-wide.
      gpuops_nccl_dump_verbose:
        type: bool
        default: false
        description:
          - Add per-channel traces, which the report does not need. Cluster-wide.
      gpuops_nccl_dump_interval_us:
        type: int
        default: 500000
        description:
          - Microseconds between dumps. What follows the last dump is lost. Cluster-wide.
      gpuops_nccl_ring_size:
        type: int
        default: 4096
        description:
          - Operations kept per communicator between dumps. Cluster-wide.
      gpuops_nccl_min_size_bytes:
        type: int
        default: 0
        description:
          - Smaller operations are not recorded. Ranks wait in small ones too. Cluster-wide.
