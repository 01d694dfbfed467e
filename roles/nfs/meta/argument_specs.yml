---
argument_specs:
  main:
    short_description: Share directories over NFS
    description: Each is exported to the cluster's addresses alone, and mounted at the same path on all other hosts.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - role: gpuops.slurm.nfs
            gpuops_nfs_shares: [{ path: /srv/data }]
    options:
      gpuops_nfs_shares:
        type: list
        elements: dict
        default: []
        context: { cluster_wide: true }
        description: The directories.
        options:
          path:
            type: path
            required: true
            description: Such as V(/home).
          server:
            type: str
            description:
              - An inventory host of Slurm's, by default the head. Or V(HOST:/PATH) for an export that exists, which is
                only mounted.
          export_options:
            type: str
            default: rw,no_subtree_check
            description: The options for C(/etc/exports).
          mount_options:
            type: str
            default: hard,nosuid,nodev
            description: The mount options.
          hide_local:
            type: bool
            default: false
            description: Mount it although a host has files there.
          state:
            type: str
            choices: [present, absent]
            default: present
            description: V(absent) unmounts it and ends the export.
