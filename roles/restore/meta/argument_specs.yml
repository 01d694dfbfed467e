---
argument_specs:
  main:
    short_description: Put a backup onto the head
    description: This is the work of the playbook C(restore).
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - role: gpuops.slurm.restore
            gpuops_restore_from: /srv/backups/cluster.tar.gz
    options:
      gpuops_restore_from:
        type: str
        context: { one_run: true }
        description: The backup, as a path on the Ansible machine or as V(HOST:PATH). Give it with C(-e).
      gpuops_restore_overwrite:
        type: bool
        default: false
        context: { one_run: true }
        description:
          - Restore although the head has a queue. Its state is kept in C(/var/lib/gpuops); its accounting database is
            replaced.
