---
argument_specs:
  main:
    short_description: Let jobs turn NCCL Inspector on with --nccl-inspector
    description: A part of our SPANK plugin. A job can override each setting but the first two.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.nccl_inspector_preconf
            gpuops_nccl_all_jobs: true
    options:
      gpuops_nccl_inspector_preconf_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) takes the options away, and keeps the library.
      gpuops_nccl_all_jobs:
        type: bool
        default: false
        context: { cluster_wide: true }
        description: Profile every job that does not opt out.
      gpuops_nccl_preconf_enabled:
        type: bool
        default: true
        context: { cluster_wide: true }
        description: Nebius's C(enabled). If false, C(NCCL_INSPECTOR_ENABLE=1) alone does nothing.
      gpuops_nccl_dump_dir:
        type: path
        context: { cluster_wide: true }
        description:
          - A pattern for directories instead of the dump root, with C(%j) for the job, C(%s) for the step and C(%J)
            for both. These are neither pruned nor found by job id.
      gpuops_nccl_prom_dump:
        type: bool
        default: false
        context: { cluster_wide: true }
        description: Write Prometheus files instead of records.
      gpuops_nccl_dump_verbose:
        type: bool
        default: false
        context: { cluster_wide: true }
        description: Add per-channel traces, which the report does not need.
      gpuops_nccl_dump_interval_us:
        type: int
        default: 500000
        context: { cluster_wide: true }
        description: Microseconds between dumps. What follows the last dump is lost.
      gpuops_nccl_ring_size:
        type: int
        default: 4096
        context: { cluster_wide: true }
        description: Operations kept per communicator between dumps.
      gpuops_nccl_min_size_bytes:
        type: int
        default: 0
        context: { cluster_wide: true }
        description: Smaller operations are not recorded. Ranks wait in small ones too.
