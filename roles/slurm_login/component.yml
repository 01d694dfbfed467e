---
hosts: [login]
only_if: managed
needs_groups: true
changes_slurm: true
files:
  - { path: /etc/systemd/system/sackd.service.d/gpuops.conf, file: unit.conf, restarts: sackd.service }
