---
hosts: [head]
needs: [runtime, node_exporter]
units: [gpuops-slurm-metrics.timer]
files:
  - { path: /etc/systemd/system/gpuops-slurm-metrics.service, file: unit.service }
  - path: /etc/systemd/system/gpuops-slurm-metrics.timer
    template: unit.timer.j2
    restarts: gpuops-slurm-metrics.timer
options:
  outputs: [/var/lib/prometheus/node-exporter/gpuops-slurm.prom]
