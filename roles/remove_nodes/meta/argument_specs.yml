---
argument_specs:
  main:
    short_description: Take compute nodes out of the cluster
    description: This is the work of the playbook C(remove_nodes).
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.remove_nodes
            gpuops_remove_nodes: [gpu07]
    options:
      gpuops_remove_nodes:
        type: list
        elements: str
        default: []
        context: { one_run: true }
        description: Their names in the inventory. Give it with C(-e).
      gpuops_remove_wait_seconds:
        type: int
        default: 86400
        description: How long to wait for their jobs. After that they stay, drained.
