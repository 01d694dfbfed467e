---
argument_specs:
  main:
    short_description: Install software into a machine image
    description:
      - Leaves no secret, no node identity and no running daemon. Needs no running systemd. A node that boots the image
        joins the cluster once C(/etc/gpuops/controller) exists.
    examples: |
      - hosts: slurm_compute
        roles:
          - gpuops.slurm.image
    options: {}
