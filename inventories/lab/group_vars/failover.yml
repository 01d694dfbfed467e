---
gpuops_slurm_conf:
  # The lab's /home is a volume that no host serves.
  StateSaveLocation: /home/slurm-state
  SlurmctldTimeout: 20
  # As in all.yml, whose mapping this one replaces.
  SlurmdParameters: config_overrides
  SchedulerParameters: [sched_interval=1, batch_sched_delay=0, bf_interval=2]
  KillWait: 10
