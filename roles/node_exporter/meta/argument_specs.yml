---
argument_specs:
  main:
    short_description: Run the node exporter on every host
    description:
      - It answers the cluster's hosts on port 9100 of the cluster address, and also serves the metrics of the hooks and
        of Slurm.
    examples: |
      - hosts: all
        vars:
          gpuops_firewall_allow: [10.0.0.5]
        roles:
          - role: gpuops.slurm.node_exporter
    options:
      gpuops_node_exporter_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the service.
      gpuops_node_exporter_options:
        type: list
        elements: str
        default: []
        description: More flags, such as V(--collector.processes).
