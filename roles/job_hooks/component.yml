---
image: boot
needs: [runtime]
uses: [spank_plugin]
removed_after_slurm: true
traces: [/etc/gpuops/hooks.json]
module: { settings: hooks_* }
files:
  - { path: /etc/systemd/system/gpuops-restore-ecc.service, file: restore-ecc.service }
slurm:
  - file: slurm.conf
    defaults:
      HealthCheckInterval: $hooks_interval
      # CYCLE spreads the nodes' questions to the controller over the interval.
      HealthCheckNodeState: [ANY, CYCLE]
    chains: [Prolog, Epilog, HealthCheckProgram]
    required:
      Prolog: /opt/gpuops/current/bin/hook
      Epilog: /opt/gpuops/current/bin/hook
      HealthCheckProgram: /opt/gpuops/current/bin/hook
      # Only with both does a job wait for the prologs of all its nodes.
      PrologFlags: [Contain, DeferBatch]
      SchedulerParameters: [nohold_on_prolog_fail]
      AuthInfo: [cred_expire=$hooks_requeue_delay]

  - file: plugstack.conf
    # Optional, so that a missing or stale build stops no job.
    line: [optional, /usr/local/lib/gpuops/spank_gpuops.so]
    position: 90
