---
hosts: [compute]
only_if: managed
needs_groups: true
image: boot
uses: [job_hooks]
changes_slurm: true
files:
  - { path: /etc/systemd/system/slurmd.service.d/gpuops.conf, file: unit.conf, restarts: slurmd.service }
  - { path: /etc/logrotate.d/slurmd, template: logrotate.j2 }
