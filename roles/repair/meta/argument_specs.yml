---
argument_specs:
  main:
    short_description: Notice a GPU fault at once, move its jobs, and repair the node
    description:
      - Apply it to the controller too, which keeps the history. It is on only where the job hooks are.
      - Each of these can differ by group, unless it is marked cluster-wide.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.repair
            gpuops_repair: reboot
    options:
      gpuops_repair_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) removes the watcher, and with it requeueing, repair and idle tests. The history stays.
      gpuops_repair:
        type: str
        choices: ["off", reset, reboot]
        description: The furthest step that repair may take. By default V(reset), or V(off) if we do not manage Slurm.
      gpuops_repair_requeue:
        type: str
        choices: [never, failed, running]
        default: failed
        description:
          - Which of the batch jobs that a fault hits are requeued. V(failed) takes those that then fail, or that have
            C(--comment=autoresume). V(running) treats every job as if it had that comment.
      gpuops_repair_script:
        type: path
        description: A script on the Ansible machine. The node runs it as the last step, when repair gives up.
      gpuops_repair_limit:
        type: int
        context: { cluster_wide: true }
        description:
          - When more nodes than this fail within an hour, no new repair starts until a person says so. By default
            a fifth of the nodes, and at least 2.
      gpuops_repair_same_fault:
        type: int
        default: 2
        description: A fault that is back after this many repairs in 30 days makes the node a repeat offender.
      gpuops_repair_per_week:
        type: int
        default: 5
        description: Any fault after this many repairs in seven days makes the node a repeat offender.
      gpuops_repair_blocked_seconds:
        type: int
        default: 1800
        description: How long a job may go on running after its GPU has failed, before an alert names it.
      gpuops_repair_idle_test_hours:
        type: int
        description: Hours between tests of an idle node; 0 is never. By default 12, or 0 if we do not manage Slurm.
