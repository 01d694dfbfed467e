---
argument_specs:
  main:
    short_description: Make sure that GPUDirect RDMA can work
    description: Acts on GPU nodes with an InfiniBand or RoCE port that is up.
    examples: |
      - hosts: gpu_nodes
        roles:
          - gpuops.slurm.rdma
    options:
      gpuops_rdma_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops checking, and stops loading C(nvidia_peermem) at boot.
