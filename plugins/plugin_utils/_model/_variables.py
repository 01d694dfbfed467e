"""The type of each setting, for mypy. bin/docs writes this file from the roles' argument specs."""

from __future__ import annotations

from typing import Any


class Variables:
    accounting_state: str
    accounting_database: dict[str, Any] | None
    accounting_password: str | None
    accounting_qos: list[dict[str, Any]]
    accounting_accounts: list[dict[str, Any]]
    accounting_users: list[dict[str, Any]]
    alertmanager_state: str
    alertmanager_receivers: list[dict[str, Any]]
    alertmanager_config: dict[str, Any]
    apptainer_state: str
    apptainer_packages: list[dict[str, Any]]
    backup_directory: str | None
    bench_state: str
    bench_partition: str | None
    bench_account: str | None
    bench_image: str | None
    bench_mounts: list[str]
    burn_in_diag_level: int
    burn_in_nccl_test: str | None
    burn_in_srun_options: list[str]
    burn_in_size: str
    burn_in_node_floor: int
    burn_in_pair_floor: int
    burn_in_tolerance_percent: int
    burn_in_wait_seconds: int
    burn_in_resume: bool
    common_state: str
    container_engine_state: str
    container_toolkit_version: str | None
    registries: list[dict[str, Any]]
    dcgm_state: str
    dcgm_version: str | None
    dcgm_exporter_state: str
    dcgm_exporter_method: str
    dcgm_exporter_version: str | None
    dcgm_exporter_image: str
    dcgm_exporter_counters: str | None
    enroot_state: str
    enroot_packages: list[dict[str, Any]]
    enroot_imports: bool
    enroot_root: str
    enroot_cache_days: int
    enroot_conf: dict[str, Any]
    firewall_state: str
    firewall_allow: list[str]
    gdrcopy_state: str
    gdrcopy_packages: list[dict[str, Any]]
    grafana_state: str
    grafana_version: str | None
    grafana_repository_url: str
    grafana_repository_fingerprint: str
    grafana_settings: dict[str, Any]
    imex_state: str
    job_hooks_state: str
    hooks_gpu_count: bool
    hooks_health: bool
    hooks_fabric: bool
    hooks_fabric_ports: list[str]
    hooks_ignored_xids: list[int]
    hooks_mounts: list[str]
    hooks_min_free_mb: int
    hooks_scripts: dict[str, Any] | None
    hooks_diag_before: int
    hooks_diag_after_failure: int
    hooks_diag_seconds: int | None
    hooks_dcgm_stats: bool
    hooks_mps: bool
    hooks_ecc_off: bool
    hooks_gpu_reset: bool
    hooks_full_reset: bool
    hooks_cleanup: bool
    hooks_grace_seconds: int
    hooks_deadline_seconds: int
    hooks_script_seconds: int
    hooks_allowed_gpu_programs: list[str]
    hooks_gpu_services: list[str]
    hooks_resumes_per_day: int
    hooks_record_days: int
    hooks_record_mb: int
    hooks_interval: int
    hooks_requeue_delay: int | None
    job_reports_state: str
    hang_seconds: int
    lmod_state: str | None
    lmod_paths: list[str]
    mirror_directory: str
    mirror_os: str
    mirror_architecture: str
    flight_recorder_state: str | None
    nccl_inspector_state: str
    nccl_inspector_libraries: list[dict[str, Any]]
    nccl_version: str | None
    nccl_roots: list[str]
    nccl_dump_root: str
    nccl_dump_days: int
    nccl_dump_mb: int
    nccl_dump_min_free_mb: int
    nccl_inspector_preconf_state: str
    nccl_all_jobs: bool
    nccl_preconf_enabled: bool
    nccl_dump_dir: str | None
    nccl_prom_dump: bool
    nccl_dump_verbose: bool
    nccl_dump_interval_us: int
    nccl_ring_size: int
    nccl_min_size_bytes: int
    nfs_shares: list[dict[str, Any]]
    node_exporter_state: str
    node_exporter_options: list[str]
    driver_state: str
    driver_version: str | None
    driver_packages: list[str]
    driver_reboot: bool
    nvidia_repository_state: str
    nvidia_repository_url: str
    nvidia_repository_key_url: str | None
    nvidia_repository_fingerprint: str | None
    pam_adopt_state: str | None
    pam_admins: list[str]
    pam_admin_groups: list[str]
    node_name: str | None
    address: str | None
    like: str | None
    network: str | None
    accept_hardware_loss: bool
    slurm_packages: str
    slurm_version: str | None
    slurm_repository: dict[str, Any] | None
    module_cache: bool
    lock_seconds: int
    lock_break: bool
    slurm_upgrade: bool
    prometheus_state: str
    prometheus_url: str | None
    prometheus_retention_days: int
    prometheus_retention_gb: int | None
    monitoring_interval: int
    pyxis_state: str
    pyxis_packages: list[dict[str, Any]]
    rdma_state: str
    remove_nodes: list[str]
    remove_wait_seconds: int
    repair_state: str
    repair: str | None
    repair_requeue: str
    repair_script: str | None
    repair_limit: int | None
    repair_same_fault: int
    repair_per_week: int
    repair_blocked_seconds: int
    repair_idle_test_hours: int | None
    restore_from: str | None
    restore_overwrite: bool
    rolling_batch: str
    rolling_max_failures: int
    rolling_wait_seconds: int
    rolling_upgrade: bool
    rolling_reboot: bool
    rolling_id: str | None
    rolling_health_seconds: int
    runtime_state: str
    wheel_directory: str | None
    slurm_node: dict[str, Any]
    gpu_type: str | None
    memory_margin_percent: int
    cluster_name: str
    slurm_conf: dict[str, Any]
    slurm_conf_lines: list[str]
    cgroup_conf: dict[str, Any]
    gres_conf_lines: list[str]
    slurm_partitions: dict[str, Any]
    slurm_features: dict[str, Any]
    slurm_allow_job_loss: bool
    manage_slurm: bool
    slurm_prefix: str | None
    slurm_conf_path: str | None
    leave: bool
    slurm_metrics_state: str
    sssd_state: str
    sssd_urls: list[str]
    sssd_search_base: str | None
    sssd_login_groups: list[str]
    sssd_ca_file: str | None
    sssd_bind_dn: str | None
    sssd_bind_password: str | None
    sssd_schema: str
    sssd_settings: dict[str, Any]
    tcpxo_state: str
    tcpxo_version: str
    tcpxo_rxdm: str
    tcpxo_environment: dict[str, Any]
    tcpxo_ready_seconds: int
    tcpxo_boot_seconds: int
    tcpxo_idle_seconds: int
    tcpxo_registry: str
    tcpxo_allow_unknown_pair: bool
    tcpxo_rxdm_version: str | None
    tcpxo_rxdm_arguments: list[str]
    tcpxo_repository_url: str
    tcpxo_transport_url: str
    tcpxo_transport_fingerprint: str
    tcpxo_helper_packages: list[dict[str, Any]]
    time_sync_state: str | None
    time_servers: list[str]
    topology_state: str
    topology_switches: list[str]
    usage_state: str
    idle_seconds: int
    idle_cancel_partitions: list[str]
    idle_cancel_qos: list[str]
    idle_grace_seconds: int
    users: list[dict[str, Any]]
    verify_user: str
    verify_timeout: int
    verify_alert: str | None
