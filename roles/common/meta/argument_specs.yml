---
argument_specs:
  main:
    short_description: Set the host defaults and names that every host of the cluster needs
    description:
      - Puts the cluster's names into C(/etc/hosts), keeps C(/dev/shm) across logouts, and stops unattended upgrades
        from restarting services.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - gpuops.slurm.common
    options:
      gpuops_common_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) takes the host defaults and the cluster's names out again. Slurm keeps working.
