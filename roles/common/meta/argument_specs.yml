---
argument_specs:
  main:
    short_description: What every host of the cluster needs
    description:
      - Puts the cluster's names into C(/etc/hosts), keeps C(/dev/shm) across logouts, and stops unattended upgrades
        from restarting services.
    options:
      gpuops_common_state:
        type: str
        choices: [present, absent]
        default: present
        description:
          - V(absent) takes the host defaults and the cluster's names out again. Slurm keeps working.
