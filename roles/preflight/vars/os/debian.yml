---
# All that depends on the operating system. Another family is another file like this one.
preflight_os:
  releases: [debian 12, debian 13, ubuntu 22.04, ubuntu 24.04]
  python: { debian 12: "3.11", debian 13: "3.13", ubuntu 22.04: "3.10", ubuntu 24.04: "3.12" }
  # Slurm asks systemd for its cgroup v2 scope over D-Bus.
  common_packages: [dbus, logrotate]
  munge_packages: [munge]
  compiler_packages: [gcc, libc6-dev]
  daemon_options_directory: /etc/default
  without_sackd: [debian 12, ubuntu 22.04]
  slurm:
    distribution:
      base: slurm-wlm-basic-plugins
      client: slurm-client
      slurmctld: slurmctld
      slurmd: slurmd
      sackd: sackd
      slurmdbd: slurmdbd
      pam: libpam-slurm-adopt
      headers: libslurm-dev
    slurm-smd:
      base: slurm-smd
      client: slurm-smd-client
      slurmctld: slurm-smd-slurmctld
      slurmd: slurm-smd-slurmd
      sackd: slurm-smd-sackd
      slurmdbd: slurm-smd-slurmdbd
      pam: slurm-smd-libpam-slurm-adopt
      headers: slurm-smd-dev
  kernel_headers_prefix: linux-headers-
  rdma_packages: [ibverbs-providers]
  container_engine_packages: [podman]
  # Slurm's plugin opens libpmix.so, which only this package has.
  pmix_packages: [libpmix-dev]
  node_exporter_packages: [prometheus-node-exporter]
  prometheus_packages: [prometheus]
  alertmanager_packages: [prometheus-alertmanager]
  database_packages: [mariadb-server]
  database_client_packages: [mariadb-client]
  nfs_server_packages: [nfs-kernel-server]
  nfs_client_packages: [nfs-common]
  firewall_packages: [nftables]
  grafana_version: "12.3."
  nvidia:
    key_file: 3bf863cc.pub
    fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC
    driver_version: 580.105.08
    dcgm_version: 4.4.2
    toolkit_version: 1.18.1
    driver: ["nvidia-open{suffix}", nvidia-persistenced]
    fabric_manager: ["nvidia-fabricmanager{suffix}"]
    exporter: datacenter-gpu-manager-exporter
    dcgm:
      "3": [datacenter-gpu-manager]
      "4": [datacenter-gpu-manager-4-core, "datacenter-gpu-manager-4-cuda{cuda}", datacenter-gpu-manager-4-proprietary]
    # Where a release differs.
    releases:
      debian 13:
        key_file: 8793F200.pub
        fingerprint: 02182E60104FCDC26EAE1B8597A5D4CB8793F200
        driver_version: 590.48.01
