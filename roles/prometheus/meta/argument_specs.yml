---
argument_specs:
  main:
    short_description: Run Prometheus on the monitoring host
    description:
      - It answers the cluster's hosts on port 9090 of the cluster address. It uses the monitoring host's values.
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.prometheus
            gpuops_prometheus_retention_days: 90
    options:
      gpuops_prometheus_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops it, and with it Alertmanager and Grafana. Its data stays.
      gpuops_prometheus_url:
        type: str
        description:
          - The address of the site's own Prometheus, for C(gpuops job). With it, no server is installed, and the
            monitoring host gets only the target and rule files.
      gpuops_prometheus_retention_days:
        type: int
        default: 30
        description: How long metrics are kept.
      gpuops_prometheus_retention_gb:
        type: int
        description:
          - The most that they may take; the oldest go first. By default half of what is free when C(site) first sets
            the limit, added to what they take then.
      gpuops_monitoring_interval:
        type: int
        default: 15
        context: { cluster_wide: true }
        description: Seconds between readings, from 2 to 60.
