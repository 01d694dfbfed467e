---
runs_on: head
only_if: managed
needs_groups: true
removed_after_slurm: true
traces: [/etc/systemd/system/slurmdbd.service.d/gpuops.conf]
files:
  - { path: /etc/systemd/system/slurmdbd.service.d/gpuops.conf, template: unit.conf.j2, restarts: slurmdbd.service }
slurm:
  - file: slurm.conf
    defaults:
      AccountingStorageEnforce: [$accounting_enforce]
      # Slurm's own weights are all 0, with which no share or priority of an account, a user or a QOS has any effect.
      PriorityType: priority/multifactor
      PriorityWeightQOS: 100000
      PriorityWeightFairshare: 10000
      PriorityWeightAssoc: 10000
      PriorityWeightPartition: 10000
      PriorityWeightAge: 1000
      PreemptMode: $preempt_mode
    required:
      PreemptType: $preempt_type
      AccountingStorageType: accounting_storage/slurmdbd
      AccountingStorageHost: $head_address
      AccountingStorageTRES: [gres/gpu]
options:
  group_files:
    - { path: /etc/systemd/system/gpuops-group-members.service, file: group-members.service }
    - { path: /etc/systemd/system/gpuops-group-members.timer, file: group-members.timer }
