---
node_exporter_packages: [prometheus-node-exporter]
