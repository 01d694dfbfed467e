---
hosts: [head]
uses: [runtime]
traces: [/etc/gpuops/gpu-use.json]
units: [gpuops-usage.socket, gpuops-usage-ledger.timer, gpuops-idle-jobs.timer]
files:
  - path: /etc/gpuops/gpu-use.json
    json:
      cluster: settings.cluster_name
      prometheus_url: plan.monitoring.url
      interval: settings.monitoring_interval
      retention_days: plan.monitoring.survey.settings.prometheus_retention_days
      idle_seconds: settings.idle_seconds
      grace_seconds: settings.idle_grace_seconds
      cancel_partitions: settings.idle_cancel_partitions
      cancel_qos: settings.idle_cancel_qos
  - { path: /etc/systemd/system/gpuops-usage@.service, file: usage.service }
  - { path: /etc/systemd/system/gpuops-usage.socket, file: usage.socket, restarts: gpuops-usage.socket }
  - { path: /etc/systemd/system/gpuops-usage-ledger.service, file: ledger.service }
  - { path: /etc/systemd/system/gpuops-usage-ledger.timer, template: timer.j2, restarts: gpuops-usage-ledger.timer }
  - { path: /etc/systemd/system/gpuops-idle-jobs.service, file: idle-jobs.service }
  - { path: /etc/systemd/system/gpuops-idle-jobs.timer, template: timer.j2, restarts: gpuops-idle-jobs.timer }
