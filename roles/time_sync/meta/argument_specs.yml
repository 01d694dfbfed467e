---
argument_specs:
  main:
    short_description: Keep the hosts' clocks together with chrony
    description:
      - munge refuses credentials from a clock that is five minutes off. A time service of the site's that works is
        left alone. The other hosts also follow the head, so they agree even where no outside server answers.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.time_sync
            gpuops_time_servers: [ntp.example.org]
    options:
      gpuops_time_sync_state:
        type: str
        choices: [present, absent]
        description: By default V(present) where we manage Slurm. V(absent) gives chrony its package's settings back.
      gpuops_time_servers:
        type: list
        elements: str
        default: []
        description:
          - NTP servers to use instead of the distribution's pool. Naming any also replaces a site's own time service.
