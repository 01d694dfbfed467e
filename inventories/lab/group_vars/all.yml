---
ansible_user: admin

gpuops_slurm_conf:
  # Every container sees the host's few CPUs. GPU nodes claim 16, so that jobs can share a node as on real hardware.
  SlurmdParameters: config_overrides
  # These and the next three only make the lab react in seconds instead of minutes.
  SchedulerParameters: [sched_interval=1, batch_sched_delay=0]
gpuops_hooks_requeue_delay: 10
gpuops_hooks_interval: 15
gpuops_hooks_deadline_seconds: 10
# Faults come often here.
gpuops_hooks_resumes_per_day: 1000

gpuops_nccl_inspector_libraries:
  - file: "{{ lookup('ansible.builtin.env', 'LAB_BUILT') }}/libstandin-inspector-cuda13.so"
  - file: "{{ lookup('ansible.builtin.env', 'LAB_BUILT') }}/libstandin-inspector-cuda12.so"
