---
image: boot
needs: [runtime]
units: [gpuops-records.socket, gpuops-hangs.timer]
files:
  - { path: /etc/systemd/system/gpuops-records@.service, file: records.service }
  - { path: /etc/systemd/system/gpuops-records.socket, template: records.socket.j2, restarts: gpuops-records.socket }
  - { path: /etc/systemd/system/gpuops-hangs.service, file: hangs.service }
  - { path: /etc/systemd/system/gpuops-hangs.timer, template: hangs.timer.j2, restarts: gpuops-hangs.timer }
  - path: /etc/gpuops/reports.json
    json:
      cluster: settings.cluster_name
      prometheus_url: plan.monitoring.url
      has_incidents: survey.wanted.repair
      has_ledger: survey.wanted.usage and (survey.wanted.accounting or plan.joined)
      hang_seconds: settings.hang_seconds
      interval: settings.monitoring_interval
      retention_days: plan.monitoring.survey.settings.prometheus_retention_days
options:
  outputs: [/var/lib/prometheus/node-exporter/gpuops-hangs.prom]
