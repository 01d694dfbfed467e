---
node_exporter_packages: [prometheus-node-exporter]
node_exporter_program: /usr/bin/prometheus-node-exporter
node_exporter_unit: &unit prometheus-node-exporter.service
node_exporter_files:
  - path: /etc/systemd/system/prometheus-node-exporter.service.d/gpuops.conf
    template: unit.conf.j2
    restarts: *unit
