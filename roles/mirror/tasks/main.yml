---
- name: Write the lists, and fetch the wheels
  gpuops.slurm.mirror:
  run_once: true
