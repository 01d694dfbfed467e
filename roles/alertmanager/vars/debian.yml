---
alertmanager_packages: [prometheus-alertmanager]
alertmanager_program: /usr/bin/prometheus-alertmanager
alertmanager_unit: &unit prometheus-alertmanager.service
alertmanager_files:
  - path: /etc/systemd/system/prometheus-alertmanager.service.d/gpuops.conf
    template: unit.conf.j2
    restarts: *unit
