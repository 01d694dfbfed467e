---
# Managed by gpuops.slurm; edits are overwritten.
apiVersion: 1
providers:
  - name: gpuops
    folder: GPU cluster
    type: file
    options:
      path: /etc/gpuops/grafana/dashboards
