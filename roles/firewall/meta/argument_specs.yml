---
argument_specs:
  main:
    short_description: Limit the monitoring ports to the cluster's hosts
    description:
      - The table C(inet gpuops) drops packets to ports 942, 943, 9090, 9093, 9100 and 9400, and decides nothing else.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.firewall
            gpuops_firewall_state: present
    options:
      gpuops_firewall_state:
        type: str
        choices: [present, absent]
        default: absent
        description: V(present) loads the table, now and at boot.
      gpuops_firewall_allow:
        type: list
        elements: str
        default: []
        description:
          - More IPv4 addresses or networks that may read metrics, such as the site's own Prometheus. This holds with
            or without the table.
