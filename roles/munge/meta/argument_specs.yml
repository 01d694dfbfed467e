---
argument_specs:
  main:
    short_description: Run munge with one key on all hosts
    description:
      - Keeps the key that the head has, or generates one. Every other host gets it, and must decode a credential
        that the head made.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - gpuops.slurm.munge
    options: {}
