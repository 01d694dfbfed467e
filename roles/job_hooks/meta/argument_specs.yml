---
argument_specs:
  main:
    short_description: Check GPUs before a job, after it and periodically, and clean up
    description: Each of these can differ by group, unless it is marked cluster-wide.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.job_hooks
            gpuops_hooks_diag_after_failure: 1
    options:
      gpuops_job_hooks_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) takes the hooks out of Slurm. Job records and the site's scripts stay.
      gpuops_hooks_gpu_count:
        type: bool
        default: true
        description: Compare the recorded GPUs with the PCI bus and NVML.
      gpuops_hooks_health:
        type: bool
        default: true
        description: Check the GPUs through NVML and the kernel log, and look for other processes on a job's GPUs.
      gpuops_hooks_fabric:
        type: bool
        default: true
        description: Check InfiniBand and RoCE ports, and the width of PCIe links.
      gpuops_hooks_fabric_ports:
        type: list
        elements: str
        default: []
        description:
          - The ports that must be up, such as V(mlx5_0), V(mlx5_1:2) or V(mlx5_ib*). By default those that were
            up when recorded.
      gpuops_hooks_ignored_xids:
        type: list
        elements: int
        default: []
        description: Xids that are never reported.
      gpuops_hooks_mounts:
        type: list
        elements: path
        default: []
        description: Mount points that must be mounted and answer, besides those of gpuops_nfs_shares.
      gpuops_hooks_min_free_mb:
        type: int
        default: 1024
        description: A local disk with less room drains the node. On a small disk 2% is enough. 0 turns this off.
      gpuops_hooks_scripts:
        type: dict
        description: Your own scripts, as paths on the Ansible machine. The nodes run them in the order of their names.
        options:
          prolog: { type: list, elements: path, default: [], description: Run before each job. }
          epilog: { type: list, elements: path, default: [], description: Run after each job. }
          health: { type: list, elements: path, default: [], description: Run by the periodic check. }
      gpuops_hooks_diag_before:
        type: int
        default: 0
        choices: [0, 1, 2, 3, 4]
        description: The level of DCGM's diagnostic before each job; 0 is none.
      gpuops_hooks_diag_after_failure:
        type: int
        default: 0
        choices: [0, 1, 2, 3, 4]
        description: The level of DCGM's diagnostic after a job that failed.
      gpuops_hooks_diag_seconds:
        type: int
        description: The time limit of a diagnostic, in seconds. By default 120, 600, 3600 or 10800, by level.
      gpuops_hooks_dcgm_stats:
        type: bool
        default: true
        description: Honour C(--comment=dcgmstats).
      gpuops_hooks_mps:
        type: bool
        default: true
        description: Honour C(--comment=mps) and C(--comment=mps-per-gpu).
      gpuops_hooks_ecc_off:
        type: bool
        default: false
        description: Honour C(--comment=ecc) for whole-node jobs. This resets the GPUs before and after such a job.
      gpuops_hooks_gpu_reset:
        type: bool
        default: true
        description: Reset the clocks of a job's GPUs, and turn on and clear their accounting.
      gpuops_hooks_full_reset:
        type: bool
        default: false
        description: Reset the GPUs themselves before each whole-node job.
      gpuops_hooks_cleanup:
        type: bool
        default: true
        description: Kill what a job left. After a whole-node job, sync and drop caches.
      gpuops_hooks_grace_seconds:
        type: int
        default: 5
        description: How long killed processes get to go, before the node is drained.
      gpuops_hooks_deadline_seconds:
        type: int
        default: 20
        description: The time limit of NVML and dcgmi in seconds, from 1 to 45.
      gpuops_hooks_script_seconds:
        type: int
        default: 45
        description: The time limit of each of the site's drop-in scripts, in seconds.
      gpuops_hooks_allowed_gpu_programs:
        type: list
        elements: path
        default: [/usr/bin/nv-hostengine, /usr/lib/xorg/Xorg]
        description: Executables that root may run on any GPU. The hooks neither report nor kill them.
      gpuops_hooks_gpu_services:
        type: list
        elements: str
        default: [dcgm-exporter, nvidia-dcgm-exporter, nvidia-dcgm, nvidia-imex, nvidia-persistenced]
        description: Units that hold GPUs, and so are stopped for a reset, in this order.
      gpuops_hooks_resumes_per_day:
        type: int
        default: 3
        description: How often in 24 hours a node resumes itself. 0 leaves that to a person.
      gpuops_hooks_record_days:
        type: int
        default: 30
        description: How long job records and diagnostic reports are kept.
      gpuops_hooks_record_mb:
        type: int
        default: 200
        description: How many megabytes of job records, and of diagnostic reports, a node keeps.
      gpuops_hooks_interval:
        type: int
        default: 120
        context: { cluster_wide: true }
        description: Seconds between periodic checks.
      gpuops_hooks_requeue_delay:
        type: int
        context: { cluster_wide: true }
        description:
          - Seconds before a requeued job may start again; Slurm's own is 120. It sets C(cred_expire), which is
            also the time in which a job must reach its nodes.
