---
argument_specs:
  main:
    short_description: Test new or repaired nodes at length
    description: This is the work of the playbook C(burn_in). It uses the head's values.
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.burn_in
            gpuops_burn_in_diag_level: 2
    options:
      gpuops_burn_in_diag_level:
        type: int
        default: 3
        description: The level of DCGM's diagnostic, up to 4. V(0) leaves it out.
      gpuops_burn_in_nccl_test:
        type: str
        description: Your C(all_reduce_perf), built with MPI, as the nodes see it. Without it, the fabric is not tested.
      gpuops_burn_in_srun_options:
        type: list
        elements: str
        default: [--mpi=pmix]
        description: More options for the test's jobs, such as V(--container-image=...).
      gpuops_burn_in_size:
        type: str
        default: 8G
        description: The message size.
      gpuops_burn_in_node_floor:
        type: int
        default: 0
        description: The least bus bandwidth of one node, in GB/s. Eight H100s reach 370 to 480.
      gpuops_burn_in_pair_floor:
        type: int
        default: 0
        description: The least bus bandwidth of two nodes, in GB/s. With eight 400 Gb/s ports each they reach about 370.
      gpuops_burn_in_tolerance_percent:
        type: int
        default: 10
        description: How far a result may be below the median of similar nodes.
      gpuops_burn_in_wait_seconds:
        type: int
        default: 3600
        description: How long to wait for the nodes' jobs.
      gpuops_burn_in_resume:
        type: bool
        default: false
        description: Also test nodes that a person has drained, and leave those that pass in service.
