---
argument_specs:
  main:
    short_description: Tell Slurm which nodes share leaf switches or an NVLink domain
    description:
      - Each node asks its own ports for their switches, by InfiniBand or LLDP. A flat fabric gets no topology, and one
        of your own is never replaced. Applied by itself, the role needs a second run if it had to install its programs.
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.topology
    options:
      gpuops_topology_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) asks no port, and takes our topology and IMEX's setting out of Slurm.
      gpuops_topology_switches:
        type: list
        elements: str
        default: []
        description: A node's switches, from its leaf upwards. They replace what it would discover.
