---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_grafana_state: "present"
# gpuops_grafana_version:
gpuops_grafana_repository_url: "https://apt.grafana.com"
gpuops_grafana_repository_fingerprint: "B53AE77BADB630A683046005963FA27710458545"
gpuops_grafana_settings: {}
