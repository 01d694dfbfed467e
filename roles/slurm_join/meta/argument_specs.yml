---
argument_specs:
  main:
    short_description: Join a Slurm cluster that someone else set up
    description: Takes the place of the roles for munge, Slurm and host defaults.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - role: gpuops.slurm.slurm_join
            gpuops_manage_slurm: false
    options:
      gpuops_manage_slurm:
        type: bool
        default: true
        context: { cluster_wide: true }
        description: V(false) adds our components to a running Slurm, and leaves its packages, key and daemons alone.
      gpuops_slurm_prefix:
        type: path
        description:
          - Where that Slurm's C(bin) and C(include) are. By default that of the running daemon, or of C(scontrol) in a
            login shell.
      gpuops_slurm_conf_path:
        type: path
        description: Its C(slurm.conf) on this host. By default the one that the daemon or the commands read.
      gpuops_leave:
        type: bool
        default: false
        context: { cluster_wide: true, one_run: true }
        description: Take every component out of a joined cluster.
