---
hosts: [compute]
only_if: managed
needs_groups: true
image: install
changes_slurm: true
files:
  - { path: /etc/systemd/system/lldpd.service.d/gpuops.conf, file: lldpd.conf }
