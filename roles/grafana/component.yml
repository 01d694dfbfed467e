---
runs_on: monitoring
needs_groups: true
files:
  - path: /etc/systemd/system/grafana-server.service.d/gpuops.conf
    file: unit.conf
    restarts: grafana-server.service
  - path: /etc/grafana/provisioning/datasources/gpuops.yaml
    template: datasource.yml.j2
    restarts: grafana-server.service
  - { path: /etc/grafana/provisioning/dashboards/gpuops.yaml, file: provider.yml, restarts: grafana-server.service }
options:
  settings:
    analytics: { reporting_enabled: false, check_for_updates: false, check_for_plugin_updates: false }
    metrics: { enabled: false } # they need no login
    users: { allow_sign_up: false }
    dashboards: { default_home_dashboard_path: /etc/gpuops/grafana/dashboards/cluster.json }
