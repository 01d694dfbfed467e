---
image: boot
needs: [runtime]
units: [gpuops-records.socket]
files:
  - { path: /etc/systemd/system/gpuops-records@.service, file: records.service }
  - { path: /etc/systemd/system/gpuops-records.socket, template: records.socket.j2, restarts: gpuops-records.socket }
  - path: /etc/gpuops/reports.json
    json:
      cluster: settings.cluster_name
      prometheus_url: plan.monitoring.url
      interval: settings.monitoring_interval
      retention_days: plan.monitoring.survey.settings.prometheus_retention_days
