---
slurm_login_files:
  - { path: /etc/default/sackd, template: options.j2, restarts: sackd.service }
