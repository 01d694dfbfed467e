---
hosts: [all]
image: boot
scrape: { job: node, port: 9100 }
files:
  - { path: /etc/tmpfiles.d/gpuops-metrics.conf, file: tmpfiles.conf }
  - { path: /var/lib/prometheus/node-exporter/recorded-by-gpuops.prom, template: recorded.prom.j2 }
