---
# Managed by gpuops.slurm; edits are overwritten.
# One set of names, in base units, whatever the exporter's version. Alerts, dashboards and gpuops job read only these.
# After each "or" stands the name that exporter 4.9 uses by default.
groups:
  - name: gpuops-gpus
    rules:
      - record: gpuops:gpu:info
        expr: group by (cluster, node, gpu, UUID, modelName) (DCGM_FI_DEV_GPU_TEMP or DCGM_FI_DEV_GPU_TEMP_CELSIUS)
      - record: gpuops:gpu_utilization:ratio
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_GPU_UTIL / 100 or DCGM_FI_DEV_GPU_UTIL_RATIO)
      - record: gpuops:gpu_memory_used:bytes
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_FB_USED * 1024 * 1024 or DCGM_FI_DEV_FB_USED_BYTES)
      - record: gpuops:gpu_memory:bytes
        expr: |
          sum by (cluster, node, gpu, UUID) ({__name__=~"DCGM_FI_DEV_FB_(USED|FREE|RESERVED)"}) * 1024 * 1024
          or sum by (cluster, node, gpu, UUID) ({__name__=~"DCGM_FI_DEV_FB_(USED|FREE|RESERVED)_BYTES"})
      - record: gpuops:gpu_clock:hertz
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_SM_CLOCK * 1e6 or DCGM_FI_DEV_SM_CLOCK_HERTZ)
      - record: gpuops:gpu_memory_clock:hertz
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_MEM_CLOCK * 1e6 or DCGM_FI_DEV_MEMORY_CLOCK_HERTZ)
      - record: gpuops:gpu_temperature:celsius
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_GPU_TEMP or DCGM_FI_DEV_GPU_TEMP_CELSIUS)
      # A card without the sensor reads 0.
      - record: gpuops:gpu_memory_temperature:celsius
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_MEMORY_TEMP > 0 or DCGM_FI_DEV_MEMORY_TEMP_CELSIUS > 0)
      - record: gpuops:gpu_slowdown_temperature:celsius
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_SLOWDOWN_TEMP > 0)
      - record: gpuops:gpu_power:watts
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_POWER_USAGE or DCGM_FI_DEV_BOARD_POWER_WATTS)
      - record: gpuops:gpu_energy:joules_total
        expr: |
          max by (cluster, node, gpu, UUID) (
            DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION / 1000 or DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL)
      - record: gpuops:gpu_engine_active:ratio
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_GR_ENGINE_ACTIVE or DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO)
      - record: gpuops:gpu_tensor_active:ratio
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_PIPE_TENSOR_ACTIVE or DCGM_FI_PROF_TENSOR_UTIL_RATIO)
      - record: gpuops:gpu_memory_active:ratio
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_DRAM_ACTIVE or DCGM_FI_PROF_DRAM_UTIL_RATIO)
      - record: gpuops:gpu_pcie_sent:bytes_per_second
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_PCIE_TX_BYTES)
      - record: gpuops:gpu_pcie_received:bytes_per_second
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_PCIE_RX_BYTES)
      - record: gpuops:gpu_nvlink_sent:bytes_per_second
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_PROF_NVLINK_TX_BYTES)
      - record: gpuops:gpu_clock_events:bits
        expr: |
          max by (cluster, node, gpu, UUID) (
            DCGM_FI_DEV_CLOCK_THROTTLE_REASONS or DCGM_FI_DEV_CLOCKS_EVENT_REASONS)
      # Bit b is set if the value modulo 2b is at least b. These are 32 and 64, 128, and 8.
      - record: gpuops:gpu_throttled:bool
        expr: gpuops:gpu_clock_events:bits % 128 >= bool 32
        labels: { cause: thermal }
      - record: gpuops:gpu_throttled:bool
        expr: gpuops:gpu_clock_events:bits % 256 >= bool 128
        labels: { cause: power_brake }
      - record: gpuops:gpu_throttled:bool
        expr: gpuops:gpu_clock_events:bits % 16 >= bool 8
        labels: { cause: hardware }
      # Normal at full load.
      - record: gpuops:gpu_power_capped:bool
        expr: gpuops:gpu_clock_events:bits % 8 >= bool 4
      # Join other series to this one on UUID.
      - record: gpuops:gpu_job:info
        expr: group by (cluster, node, gpu, UUID, job_id, user, account) (gpuops_gpu_job)
      # It has no value for a GPU without a reading.
      - record: gpuops:gpu_job_idle:bool
        expr: |
          gpuops:gpu_job:info
          * on (cluster, UUID) group_left () max by (cluster, UUID) (gpuops:gpu_utilization:ratio) < bool 0.02

  - name: gpuops-faults
    rules:
      - record: gpuops:gpu_ecc_corrected:total
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_ECC_SBE_VOL_TOTAL)
      - record: gpuops:gpu_ecc_uncorrected:total
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_ECC_DBE_VOL_TOTAL)
      - record: gpuops:gpu_rows_remapped:total
        expr: |
          max by (cluster, node, gpu, UUID) (
            DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS or DCGM_FI_DEV_ROW_REMAP_UNCORRECTABLE_TOTAL)
      - record: gpuops:gpu_remap_failed:bool
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_ROW_REMAP_FAILURE or DCGM_FI_DEV_ROW_REMAP_FAILED)
      - record: gpuops:gpu_remap_pending:bool
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_ROW_REMAP_PENDING)
      - record: gpuops:gpu_pcie_replays:total
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_PCIE_REPLAY_COUNTER or DCGM_FI_DEV_PCIE_REPLAY_TOTAL)
      - record: gpuops:gpu_nvlink_errors:total
        expr: |
          sum by (cluster, node, gpu, UUID) (
            {__name__=~"DCGM_FI_DEV_NVLINK_(CRC_FLIT|CRC_DATA|REPLAY)_ERROR_COUNT_TOTAL"})
      - record: gpuops:gpu_nvlink_recoveries:total
        expr: max by (cluster, node, gpu, UUID) (DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL)
      # From the kernel log, which the hooks read, and from DCGM, which is quicker but misses some.
      - record: gpuops:gpu_xid:count
        expr: |
          max by (cluster, node, gpu, UUID, xid, class) (gpuops_gpu_xid)
          or ignoring (class) label_replace(label_replace(label_replace(
            max by (cluster, node, gpu, UUID, xid) (DCGM_EXP_XID_ERRORS_COUNT > 0),
            "class", "warn", "xid", ".*"),
            "class", "info", "xid", "8|13|31|32|43|45|68|69"),
            "class", "fail", "xid", "46|48|54|62|64|74|79|95|109|110|119|120|136|140|143|155|156|158|171|172")
      - record: gpuops:node_gpus_recorded:count
        expr: max by (cluster, node) (gpuops_recorded_gpus)
      - record: gpuops:exporter:up
        expr: max by (cluster, node, exporter) (up{exporter=~"node|dcgm"})
      - record: gpuops:exporter_profiling:bool
        expr: max by (cluster, node, reason) (gpuops_dcgm_exporter_profiling)
      - record: gpuops:hook_runs:total
        expr: max by (cluster, node, hook, result) (gpuops_hook_runs_total)
      - record: gpuops:hook_duration:seconds
        expr: max by (cluster, node, hook) (gpuops_hook_duration_seconds)
      - record: gpuops:health_findings:count
        expr: max by (cluster, node, class) (gpuops_health_findings)

  - name: gpuops-hosts
    rules:
      - record: gpuops:node_cpu_busy:ratio
        expr: 1 - avg by (cluster, node) (irate(node_cpu_seconds_total{exporter="node",mode="idle"}[3m]))
      - record: gpuops:node_io_wait:ratio
        expr: avg by (cluster, node) (irate(node_cpu_seconds_total{exporter="node",mode="iowait"}[3m]))
      - record: gpuops:node_memory_used:bytes
        expr: max by (cluster, node) (node_memory_MemTotal_bytes{exporter="node"} - node_memory_MemAvailable_bytes)
      - record: gpuops:node_disk_free:ratio
        expr: |
          min by (cluster, node, mountpoint) (
            node_filesystem_avail_bytes{exporter="node",fstype!~"tmpfs|squashfs|fuse.*"}
            / (node_filesystem_size_bytes > 0))
      - record: gpuops:node_inodes_free:ratio
        expr: |
          min by (cluster, node, mountpoint) (
            node_filesystem_files_free{exporter="node",fstype!~"tmpfs|squashfs|fuse.*"} / (node_filesystem_files > 0))
      # The exporter is not root, and may not look at some local mounts. Only those of the network can hang.
      - record: gpuops:node_mount_working:bool
        expr: |
          1 - max by (cluster, node, mountpoint) (
            node_filesystem_device_error{exporter="node",fstype=~"nfs4?|lustre|gpfs|beegfs|ceph|cifs|wekafs"})
          or 0 * max by (cluster, node, mountpoint) (gpuops_recorded_mount)
            and on (cluster, node) node_scrape_collector_success{collector="filesystem"} == 1
      - record: gpuops:node_memory_available:ratio
        expr: min by (cluster, node) (node_memory_MemAvailable_bytes{exporter="node"} / node_memory_MemTotal_bytes)
      - record: gpuops:node_memory_uncorrected:total
        expr: sum by (cluster, node) (node_edac_uncorrectable_errors_total{exporter="node"})
      # Against the clock of the monitoring host.
      - record: gpuops:node_clock_offset:seconds
        expr: max by (cluster, node) (node_time_seconds{exporter="node"} - timestamp(node_time_seconds))
      - record: gpuops:node_daemon_failed:bool
        expr: |
          max by (cluster, node, name) (node_systemd_unit_state{
            exporter="node",name=~"(slurmctld|slurmdbd|slurmd|sackd|munge)[.]service",state=~"failed|activating"})
      - record: gpuops:backup_age:seconds
        expr: time() - max by (cluster) (gpuops_backup_timestamp_seconds)
      - record: gpuops:node_ethernet_sent:bytes_per_second
        expr: |
          sum by (cluster, node) (
            irate(node_network_transmit_bytes_total{exporter="node",device!~"lo|(veth|docker|bond|br).*"}[3m]))
      - record: gpuops:node_rdma_sent:bytes_per_second
        expr: sum by (cluster, node) (irate(node_infiniband_port_data_transmitted_bytes_total{exporter="node"}[3m]))
      # Only ports that were up when the node was recorded. One that has vanished is down. The node exporter lists
      # no port at all if it cannot read one, and then the hooks' word counts.
      - record: gpuops:port_active:bool
        expr: |
          (max by (cluster, node, device, port) (node_infiniband_state_id == bool 4)
            or max by (cluster, node, device, port) (gpuops_port_active))
            and on (cluster, node, device, port) gpuops_recorded_port
          or 0 * max by (cluster, node, device, port) (gpuops_recorded_port)
            and on (cluster, node) node_scrape_collector_success{collector="infiniband"} == 1
      - record: gpuops:port_counters:bool
        expr: |
          max by (cluster, node) (node_scrape_collector_success{collector="infiniband"})
            and on (cluster, node) gpuops_recorded_port
      - record: gpuops:port_downs:total
        expr: max by (cluster, node, device, port) (node_infiniband_link_downed_total{exporter="node"})
      - record: gpuops:port_errors:total
        expr: |
          sum by (cluster, node, device, port) (
            {__name__=~"node_infiniband_(symbol_error|port_errors_received|link_error_recovery)_total",exporter="node"})

  - name: gpuops-slurm
    rules:
      # 0 also if the collector has stopped. The other series then end, and do not go stale.
      - record: gpuops:slurm:up
        expr: max by (cluster) (gpuops_slurm_up * (time() - gpuops_slurm_collected_timestamp_seconds < bool 180))
      - record: gpuops:slurm_node:info
        expr: |
          max by (cluster, node, state, reason) (
            label_replace(gpuops_slurm_node, "node", "$1", "slurm_node", "(.*)"))
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_node_gpus:count
        expr: |
          max by (cluster, node) (label_replace(gpuops_slurm_node_gpus, "node", "$1", "slurm_node", "(.*)"))
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_node_gpus_allocated:count
        expr: |
          max by (cluster, node) (
            label_replace(gpuops_slurm_node_gpus_allocated, "node", "$1", "slurm_node", "(.*)"))
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_jobs:count
        expr: |
          max by (cluster, partition, state) (gpuops_slurm_jobs)
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_scheduler_cycle:seconds
        expr: |
          max by (cluster) (gpuops_slurm_scheduler_cycle_seconds)
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_accounting:up
        expr: |
          max by (cluster) (gpuops_slurm_accounting_up)
          and on (cluster) gpuops:slurm:up == 1
      - record: gpuops:slurm_accounting_backlog:count
        expr: |
          max by (cluster) (gpuops_slurm_accounting_backlog)
          and on (cluster) gpuops:slurm:up == 1

  - name: gpuops-repair
    rules:
      - record: gpuops:repair_halted:bool
        expr: max by (cluster) (gpuops_repair_halted)
      - record: gpuops:repair_blocked:info
        expr: group by (cluster, node, job_id, fault) (gpuops_repair_blocked)
      - record: gpuops:repair_watcher_silence:seconds
        expr: time() - max by (cluster, node) (gpuops_repair_watched_timestamp_seconds)
      - record: gpuops:job_hung:info
        expr: group by (cluster, node, job_id) (gpuops_job_hung)
      - record: gpuops:incident:info
        expr: group by (cluster, node, fault, next, given_up) (gpuops_incident)
      # These three cover the incidents that began in the last seven days.
      - record: gpuops:week_incidents:count
        expr: max by (cluster, node, outcome) (gpuops_week_incidents)
      - record: gpuops:week_incidents:seconds
        expr: max by (cluster, node, outcome) (gpuops_week_incident_seconds)
      - record: gpuops:week_jobs_moved:count
        expr: max by (cluster, node) (gpuops_week_jobs_moved)
