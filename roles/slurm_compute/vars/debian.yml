---
slurm_compute_files:
  - { path: /etc/default/slurmd, template: options.j2, restarts: slurmd.service }
