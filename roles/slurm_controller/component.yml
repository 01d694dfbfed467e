---
runs_on: head
only_if: managed
needs_groups: true
files:
  - { path: /etc/systemd/system/slurmctld.service.d/gpuops.conf, template: unit.conf.j2, restarts: slurmctld.service }
  - { path: /etc/logrotate.d/slurmctld, template: logrotate.j2 }
  - { path: /usr/local/lib/gpuops/before-slurmctld.py, file: before_start.py }
slurm:
  - file: slurm.conf
    defaults:
      ClusterName: $cluster_name
      SlurmUser: slurm
      AuthType: auth/munge
      StateSaveLocation: /var/lib/slurm/slurmctld
      SlurmdSpoolDir: /var/lib/slurm/slurmd
      SlurmctldPidFile: /run/slurmctld/slurmctld.pid
      SlurmdPidFile: /run/slurmd.pid
      SlurmctldLogFile: /var/log/slurm/slurmctld.log
      SlurmdLogFile: /var/log/slurm/slurmd.log
      SelectType: select/cons_tres
      SelectTypeParameters: CR_Core_Memory
      ProctrackType: proctrack/cgroup
      TaskPlugin: [task/cgroup, task/affinity]
      JobAcctGatherType: jobacct_gather/cgroup
      # A rebooted node takes jobs again by itself. One that a person drained stays drained.
      ReturnToService: 2
      # Or a requeued job would truncate the output of its earlier run.
      JobFileAppend: 1
      # RDMA needs slurmd's unlimited locked memory, not the login shell's few megabytes.
      PropagateResourceLimitsExcept: MEMLOCK
      # Time to write a checkpoint after SIGTERM, and then for the kernel to free terabytes of pinned memory.
      KillWait: 120
      UnkillableStepTimeout: 600
    required:
      SlurmctldParameters: [enable_configless]
      GresTypes: [gpu]

  - file: cgroup.conf
    defaults:
      ConstrainCores: true
      ConstrainRAMSpace: true
      ConstrainDevices: true
      # Without this a job swaps instead of meeting its memory limit.
      ConstrainSwapSpace: true

  - file: cgroup.conf
    since: "26.05"
    defaults:
      # Keeps job ids in cgroup paths, where administrators and monitoring look for them.
      CgroupJobIdPaths: true
