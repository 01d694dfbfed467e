---
alertmanager_packages: [prometheus-alertmanager]
alertmanager_files:
  - path: /etc/systemd/system/prometheus-alertmanager.service.d/gpuops.conf
    file: unit.conf
    restarts: prometheus-alertmanager.service
