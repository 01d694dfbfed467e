---
argument_specs:
  main:
    short_description: Install the SPANK plugin that carries variables and messages into jobs
    description: It is built once per Slurm release, operating system and architecture, on the head where that fits.
    examples: |
      - hosts: all
        roles:
          - gpuops.slurm.spank_plugin
    options: {}
