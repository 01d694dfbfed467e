---
argument_specs:
  main:
    short_description: Install Slurm's commands on a host that only submits jobs
    description:
      - The host follows the controller's configuration by itself, so it knows a new node without a run of its own.
    examples: |
      - hosts: slurm_login
        roles:
          - gpuops.slurm.slurm_login
    options: {}
