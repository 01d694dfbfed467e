---
argument_specs:
  main:
    short_description: Run slurmctld, and write the files that it hands to all nodes
    description: Acts on the head whatever the limit. Tries a new configuration first, and goes back if it still fails.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - role: gpuops.slurm.slurm_controller
            gpuops_cluster_name: prod
    options:
      gpuops_cluster_name:
        type: str
        default: cluster
        context: { cluster_wide: true }
        description:
          - Slurm's C(ClusterName). Choose it before the first run, since slurmctld refuses saved state under another
            name.
      gpuops_slurm_conf:
        type: dict
        default: {}
        context: { cluster_wide: true }
        description:
          - Settings for C(slurm.conf). Each replaces the default; V(null) removes it. What a component needs in a list,
            such as C(enable_configless), is added to yours.
      gpuops_slurm_conf_lines:
        type: list
        elements: str
        default: []
        context: { cluster_wide: true }
        description:
          - Lines for the end of C(slurm.conf), for what a mapping cannot say, such as C(NodeSet) and C(Include).
      gpuops_cgroup_conf:
        type: dict
        default: {}
        context: { cluster_wide: true }
        description: Settings for C(cgroup.conf), in the same way.
      gpuops_gres_conf_lines:
        type: list
        elements: str
        default: []
        context: { cluster_wide: true }
        description: Lines for the end of C(gres.conf), for resources other than GPUs.
      gpuops_slurm_partitions:
        type: dict
        default:
          main: {}
        context: { cluster_wide: true }
        description:
          - Partitions by name, each a mapping of Slurm's partition settings. The key C(groups) lists the inventory
            groups whose compute nodes belong to it; without it, all do. The first is the default unless one has
            C(Default).
      gpuops_slurm_features:
        type: dict
        default: {}
        context: { cluster_wide: true }
        description: Node features by name, each with the list of inventory groups that have it.
      gpuops_slurm_allow_job_loss:
        type: bool
        default: false
        context: { cluster_wide: true, one_run: true }
        description: Apply a change although it ends jobs. Give it with C(-e) for one run.
