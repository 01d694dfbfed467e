---
argument_specs:
  main:
    short_description: Install software into a machine image
    description:
      - Leaves no secret, no node identity and no running or enabled daemon. Needs no running systemd.
    options: {}
