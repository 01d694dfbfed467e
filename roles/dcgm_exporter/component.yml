---
hosts: [gpu]
image: boot
needs: [runtime, dcgm]
scrape: { job: dcgm, port: 9400 }
options:
  # It starts the exporter anew without the profiling counters, if those kill it.
  wrapper: [/opt/gpuops/current/bin/service, dcgm-exporter]
  container_options: [--cap-add=SYS_ADMIN, "--volume=/etc/gpuops/dcgm-exporter:/etc/gpuops/dcgm-exporter:ro"]
module:
  counters: dcgm_exporter_counters
  method: dcgm_exporter_method
  image: dcgm_exporter_image
  allow: firewall_allow
