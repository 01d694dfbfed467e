---
- name: Write the lists, and fetch the wheels
  gpuops.slurm._component: { name: mirror }
