---
argument_specs:
  main:
    short_description: Read settings and hardware, refuse what cannot work, and plan the cluster
    description: It changes nothing. Every other role runs it by itself, so these variables apply to all of them.
    examples: |
      - hosts: slurm_head,slurm_compute
        roles:
          - gpuops.slurm.preflight
    options:
      gpuops_node_name:
        type: str
        description:
          - The host's name in Slurm. By default the inventory name without its domain, or the host name if the
            inventory name is an address.
      gpuops_address:
        type: str
        description:
          - The IPv4 address at which the other hosts reach this one. By default C(ansible_host) if the host has that
            address, else the one recorded, else that of its default route.
      gpuops_like:
        type: str
        description: For a host in C(slurm_booted), the host in C(slurm_compute) that has the same hardware.
      gpuops_network:
        type: str
        description: Choose the host's address from this network, such as V(10.0.0.0/16).
      gpuops_accept_hardware_loss:
        type: bool
        default: false
        context: { one_run: true }
        description:
          - Record a node that has fewer GPUs or CPUs, or less memory, than before. Give it with C(-e) and C(--limit)
            for one run.
      gpuops_slurm_packages:
        type: str
        choices: [distribution, slurm-smd]
        default: distribution
        description: Whose Slurm packages to install, the distribution's or those built from SchedMD's source.
      gpuops_slurm_version:
        type: str
        description:
          - The version to install, or its beginning, such as V(24.11) or V(24.11.5-1). By default what apt offers.
            Installed packages are never upgraded.
      gpuops_slurm_repository:
        type: dict
        description: An apt repository that holds the Slurm packages. Needs O(gpuops_slurm_version).
        options:
          url:
            type: str
            required: true
            description: [Its address.]
          suite:
            type: str
            default: ./
            description: [The suite. The default is for a flat repository.]
          components:
            type: list
            elements: str
            default: []
            description: ["Such as V(main). A flat repository has none."]
          key:
            type: str
            required: true
            description: ["The text of its public key, ASCII-armoured."]
      gpuops_module_cache:
        description: Keep the modules' code in C(/run/gpuops-modules) on each host, which makes a run twice as quick.
        type: bool
        default: true
      gpuops_lock_seconds:
        type: int
        default: 1800
        context: { cluster_wide: true }
        description: How long after its last step on the head a run that has died keeps other administrators out.
      gpuops_lock_break:
        type: bool
        default: false
        context: { cluster_wide: true, one_run: true }
        description: Take over from another run, which then changes nothing more. Give it with C(-e).
      gpuops_slurm_upgrade:
        type: bool
        default: false
        context: { one_run: true }
        description: Let the playbook C(upgrade_slurm) move the cluster to O(gpuops_slurm_version). Give it with C(-e).
