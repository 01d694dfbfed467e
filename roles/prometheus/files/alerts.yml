---
# Managed by gpuops.slurm; edits are overwritten.
# severity: page wakes someone, warn can wait for the morning, and info goes to no receiver by default.
groups:
  - name: gpuops-gpu-alerts
    rules:
      - alert: GpuMissing
        expr: |
          gpuops:node_gpus_recorded:count
            - (count by (cluster, node) (gpuops:gpu:info) or 0 * gpuops:node_gpus_recorded:count) > 0
          and on (cluster, node) gpuops:exporter:up{exporter="dcgm"} == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} has lost {{ $value }} of its GPUs."
          action: "Run gpuops health there. A GPU that is still gone after a reboot needs service."
      - alert: GpuExporterDown
        expr: gpuops:exporter:up{exporter="dcgm"} == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "The GPUs of {{ $labels.node }} are not being watched."
          action: "Read journalctl -u dcgm-exporter -u nvidia-dcgm there. A hung GPU can block both."
      - alert: GpuProfilingOff
        expr: gpuops:exporter_profiling:bool == 0
        for: 5m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.node }} has no profiling metrics: {{ $labels.reason }}."
          action: "Stop whatever else holds the counters, such as a second DCGM engine, and restart dcgm-exporter."
      - alert: GpuHardwareXid
        expr: gpuops:gpu_xid:count{class="fail"}
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} has the hardware fault Xid {{ $labels.xid }}."
          action: >-
            Run gpuops repair to see how far its repair has come. If the fault recurs, call service.
      - alert: GpuXid
        expr: gpuops:gpu_xid:count{class="warn"}
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} reported Xid {{ $labels.xid }}."
          action: "Run gpuops health there for its meaning, and reset the GPU when it is idle."
      - alert: GpuApplicationXid
        expr: gpuops:gpu_xid:count{class="info"}
        labels: { severity: info }
        annotations:
          summary: "A program caused Xid {{ $labels.xid }} on {{ $labels.node }} GPU {{ $labels.gpu }}."
          action: "Tell the job's owner. Suspect the GPU only if other programs fail on it too."
      - alert: GpuUncorrectedEcc
        expr: gpuops:gpu_ecc_uncorrected:total > 0
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} has uncorrected memory errors."
          action: "Results of the job on it are suspect. Reset the GPU once the node is drained."
      - alert: GpuRemapFailed
        expr: gpuops:gpu_remap_failed:bool == 1
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} could not replace a bad memory row."
          action: "Keep the node drained, and have the GPU replaced."
      - alert: GpuRowsRemapped
        expr: delta(gpuops:gpu_rows_remapped:total[5m]) > 0
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} has replaced memory rows after uncorrected errors."
          action: "Run dcgmi diag -r 3 when it is idle. A count that keeps rising calls for service."
      - alert: GpuRemapPending
        expr: gpuops:gpu_remap_pending:bool == 1
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} has a bad memory row that is still in use."
          action: "Drain the node, and reset the GPU."
      - alert: GpuThrottled
        expr: gpuops:gpu_throttled:bool == 1
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} is throttled ({{ $labels.cause }})."
          action: "It slows its whole job. Check its cooling, or for power_brake the power supplies."
      - alert: GpuHot
        expr: gpuops:gpu_slowdown_temperature:celsius - gpuops:gpu_temperature:celsius <= 5
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} GPU {{ $labels.gpu }} is within 5 C of slowing down."
          action: "Check the fans and the air or water that reaches the node."
      - alert: NvlinkRecovered
        expr: increase(gpuops:gpu_nvlink_recoveries:total[10m]) > 0
        labels: { severity: warn }
        annotations:
          summary: "An NVLink of {{ $labels.node }} GPU {{ $labels.gpu }} had to recover."
          action: "Read nvidia-smi nvlink -e there. If it recurs, drain the node and call service."
      - alert: NvlinkErrors
        expr: increase(gpuops:gpu_nvlink_errors:total[5m]) > 0
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: "The NVLinks of {{ $labels.node }} GPU {{ $labels.gpu }} keep making errors."
          action: "Read nvidia-smi nvlink -e there, and run dcgmi diag -r 3 when it is idle."
      - alert: PcieReplays
        expr: increase(gpuops:gpu_pcie_replays:total[5m]) > 0
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: "The PCIe link of {{ $labels.node }} GPU {{ $labels.gpu }} keeps repeating packets."
          action: "Check its width with gpuops health. Have the card or its riser reseated."
      - alert: JobHangs
        expr: gpuops:job_hung:info
        labels: { severity: info }
        annotations:
          summary: "The collectives of job {{ $labels.job_id }} have stopped."
          action: "Its owner is told. Run gpuops nccl hang {{ $labels.job_id }} for the rank that it waits for."
      - alert: GpuIdleInJob
        expr: gpuops:gpu_job_idle:bool == 1
        for: 45m  # gpuops_idle_seconds
        labels: { severity: info }
        annotations:
          summary: "Job {{ $labels.job_id }} keeps {{ $labels.node }} GPU {{ $labels.gpu }} idle."
          action: "See gpuops job {{ $labels.job_id }}, and ask its owner."

  - name: gpuops-repair-alerts
    rules:
      - alert: RepairHalted
        expr: gpuops:repair_halted:bool == 1
        labels: { severity: page }
        annotations:
          summary: "Many nodes failed within an hour, so no new repair starts."
          action: "Run gpuops repair, and look for a cause that they share. Then run gpuops repair continue."
      - alert: RepairBlockedByJob
        expr: gpuops:repair_blocked:info
        labels: { severity: warn }
        annotations:
          summary: "Job {{ $labels.job_id }} blocks the repair of {{ $labels.node }}: {{ $labels.fault }}"
          action: "If it hangs, run scontrol requeue {{ $labels.job_id }}, or ask its owner to cancel it."
      - alert: RepairGaveUp
        expr: gpuops:incident:info{given_up="true"}
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} could not repair itself: {{ $labels.fault }}"
          action: "Run gpuops repair, which says what was tried and what to do."
      - alert: RepairWatcherDown
        expr: gpuops:repair_watcher_silence:seconds > 7200
        labels: { severity: warn }
        annotations:
          summary: "Nothing repairs {{ $labels.node }}, and only the periodic check finds its faults."
          action: "Read journalctl -u gpuops-watcher there."

  - name: gpuops-host-alerts
    rules:
      - alert: HostDown
        expr: gpuops:exporter:up{exporter="node"} == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} does not answer."
          action: "Check its power and network. If it is up, read journalctl -u prometheus-node-exporter."
      - alert: DiskAlmostFull
        expr: gpuops:node_disk_free:ratio < 0.1
        for: 10m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} has less than 10% free on {{ $labels.mountpoint }}."
          action: "Make room. On the head, a full disk keeps Slurm from accepting jobs and saving its queue."
      - alert: DiskAlmostFull
        expr: gpuops:node_disk_free:ratio < 0.02
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} has less than 2% free on {{ $labels.mountpoint }}."
          action: "Make room now. du -xh --max-depth=2 on that directory shows what takes it."
      - alert: DiskAlmostOutOfInodes
        expr: gpuops:node_inodes_free:ratio < 0.05
        for: 10m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} can make few more files on {{ $labels.mountpoint }}."
          action: "Remove small files. du -x --inodes --max-depth=2 on that directory shows where they are."
      - alert: MountNotWorking
        expr: gpuops:node_mount_working:bool == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.mountpoint }} is missing, stale or hung on {{ $labels.node }}."
          action: "If many hosts say so, check the file server. Otherwise read dmesg there, and mount it again."
      - alert: HostMemoryLow
        expr: gpuops:node_memory_available:ratio < 0.02
        for: 10m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} has less than 2% of its memory left."
          action: "Look for a large process outside any job with systemd-cgtop -m, and for files in /dev/shm."
      - alert: HostMemoryErrors
        expr: gpuops:node_memory_uncorrected:total > 0
        labels: { severity: page }
        annotations:
          summary: "The main memory of {{ $labels.node }} has had uncorrected errors."
          action: "Drain the node. dmesg or the BMC's event log names the DIMM to replace."
      - alert: ClockWrong
        expr: abs(gpuops:node_clock_offset:seconds) > 30
        for: 10m
        labels: { severity: warn }
        annotations:
          summary: "The clock of {{ $labels.node }} is more than 30 s off that of the monitoring host."
          action: "Read chronyc tracking there. At five minutes munge refuses the host, and its jobs fail."
      - alert: BackupTooOld
        expr: gpuops:backup_age:seconds > 7 * 86400
        labels: { severity: warn }
        annotations:
          summary: "The head has not been backed up for more than seven days."
          action: "Run the playbook backup, and have cron or your CI run it each day."
      - alert: InfinibandCountersMissing
        expr: gpuops:port_counters:bool == 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: "The node exporter on {{ $labels.node }} cannot read its RDMA devices."
          action: "Its journal names the device. Ports are still checked, but their traffic and errors are not known."
      - alert: InfinibandDown
        expr: gpuops:port_active:bool == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is down."
          action: "Run ibstat there. Check the cable, the switch port and the subnet manager."
      - alert: InfinibandFlapping
        expr: increase(gpuops:port_downs:total[30m]) > 1.5
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} keeps going down."
          action: "Drain the node, and clean or replace the cable and its transceivers."
      - alert: InfinibandErrors
        expr: increase(gpuops:port_errors:total[5m]) > 0
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} keeps making errors."
          action: "Read perfquery there. Clean or replace the cable."

  - name: gpuops-slurm-alerts
    rules:
      - alert: SlurmControllerDown
        expr: gpuops:slurm:up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Slurm's controller does not answer, so no job can start."
          action: "On the head, read systemctl status slurmctld gpuops-slurm-metrics.timer."
      - alert: SlurmAccountingDown
        expr: gpuops:slurm_accounting:up == 0
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "slurmdbd does not answer. Jobs go on, and the controller keeps their records for a while."
          action: "On the head, read systemctl status slurmdbd mariadb."
      - alert: SlurmDaemonFailed
        expr: gpuops:node_daemon_failed:bool == 1
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.name }} has failed on {{ $labels.node }}, or keeps restarting."
          action: "Read journalctl -u {{ $labels.name }} there."
      - alert: ManyNodesOut
        expr: |
          (count by (cluster) (gpuops:slurm_node:info{state=~"down|drained|draining",reason!~"gpuops: maintenance: .*"})
            > 2) / count by (cluster) (gpuops:slurm_node:info) > 0.2
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "More than a fifth of the nodes are drained or down."
          action: "Run gpuops status, which groups them by their reason, and look for a cause that they share."
      - alert: SlurmNodeDown
        expr: gpuops:slurm_node:info{state="down"}
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Slurm has {{ $labels.node }} down: {{ $labels.reason }}"
          action: "Read scontrol show node {{ $labels.node }}, and slurmd's log there."
      - alert: SlurmNodeDrained
        expr: gpuops:slurm_node:info{state=~"drained|draining"}
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "{{ $labels.node }} takes no jobs: {{ $labels.reason }}"
          action: "If the reason starts with gpuops, run gpuops repair, or gpuops health there."
      - alert: SlurmSchedulerSlow
        expr: gpuops:slurm_scheduler_cycle:seconds > 5
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "A scheduling cycle takes more than 5 s."
          action: "Read sdiag for the user or the call that floods the controller."
      - alert: SlurmSchedulerSlow
        expr: gpuops:slurm_scheduler_cycle:seconds > 30
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "A scheduling cycle takes more than 30 s."
          action: "Read sdiag for the user or the call that floods the controller."
      - alert: SlurmAccountingBacklog
        expr: gpuops:slurm_accounting_backlog:count > 100
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: "{{ $value }} messages wait for slurmdbd."
          action: "Check slurmdbd and its database before the queue fills, and records are lost."
      - alert: SlurmJobsFailing
        expr: |
          sum by (cluster) (gpuops:slurm_jobs:count{state=~"failed|node_fail|boot_fail"})
          / (sum by (cluster) (gpuops:slurm_jobs:count{state!~"pending|running|suspended|.*ing"}) >= 10) > 0.1
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: "More than 10% of recent jobs failed."
          action: "List them with squeue -t F,NF,BF, and look for a node or a user that they share."
      - alert: SlurmJobsFailing
        expr: |
          sum by (cluster) (gpuops:slurm_jobs:count{state=~"failed|node_fail|boot_fail"})
          / (sum by (cluster) (gpuops:slurm_jobs:count{state!~"pending|running|suspended|.*ing"}) >= 10) > 0.25
        for: 15m
        labels: { severity: page }
        annotations:
          summary: "More than 25% of recent jobs failed."
          action: "List them with squeue -t F,NF,BF, and look for a node or a user that they share."
