---
argument_specs:
  main:
    short_description: Take compute nodes out of the cluster
    description:
      - For the playbook C(remove_nodes).
    options:
      gpuops_remove_nodes:
        type: list
        elements: str
        default: []
        description:
          - Their names in the inventory. Give it with C(-e).
      gpuops_remove_wait_seconds:
        type: int
        default: 86400
        description:
          - How long to wait for their jobs. After that they stay, drained.
