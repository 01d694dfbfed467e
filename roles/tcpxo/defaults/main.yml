---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_tcpxo_state: "present"
gpuops_tcpxo_version: "v1.0.17"
gpuops_tcpxo_rxdm: "always"
gpuops_tcpxo_environment: {}
gpuops_tcpxo_ready_seconds: 180
gpuops_tcpxo_boot_seconds: 180
gpuops_tcpxo_idle_seconds: 60
gpuops_tcpxo_registry: "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo"
gpuops_tcpxo_allow_unknown_pair: false
# gpuops_tcpxo_rxdm_version:
gpuops_tcpxo_rxdm_arguments: []
gpuops_tcpxo_repository_url: "ar+https://us-apt.pkg.dev/projects/gce-ai-infra"
gpuops_tcpxo_transport_url: "https://packages.cloud.google.com/apt"
gpuops_tcpxo_transport_fingerprint: "35BAA0B33E9EB396F59CA838C0BA5CE6DC6315A3"
gpuops_tcpxo_helper_packages: []
