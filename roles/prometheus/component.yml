---
runs_on: monitoring
needs_groups: true
files:
  - { path: /etc/systemd/system/prometheus.service.d/gpuops.conf, template: unit.conf.j2, restarts: prometheus.service }
