---
image: install
# These must neither run nor be enabled.
units: [munge.service, slurmctld.service, slurmd.service, sackd.service]
files:
  - { path: /etc/systemd/system/gpuops-join.path, file: join.path }
  - { path: /etc/systemd/system/gpuops-join.service, file: join.service }
