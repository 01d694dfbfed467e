---
gpuops_slurm_node:
  Sockets: 2
  CoresPerSocket: 8
  ThreadsPerCore: 1
