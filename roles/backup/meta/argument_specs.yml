---
argument_specs:
  main:
    short_description: Fetch a backup of the head
    description: For the playbooks C(backup) and C(upgrade_slurm).
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.backup
            gpuops_backup_directory: /srv/backups
    options:
      gpuops_backup_directory:
        type: path
        description: Where backups go on the Ansible machine. By default C(~/.local/state/gpuops/backups).
