---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_job_hooks_state: "present"
gpuops_hooks_gpu_count: true
gpuops_hooks_health: true
gpuops_hooks_fabric: true
gpuops_hooks_fabric_ports: []
gpuops_hooks_ignored_xids: []
gpuops_hooks_mounts: []
gpuops_hooks_min_free_mb: 1024
# gpuops_hooks_scripts:
gpuops_hooks_diag_before: 0
gpuops_hooks_diag_after_failure: 0
# gpuops_hooks_diag_seconds:
gpuops_hooks_dcgm_stats: true
gpuops_hooks_mps: true
gpuops_hooks_ecc_off: false
gpuops_hooks_gpu_reset: true
gpuops_hooks_full_reset: false
gpuops_hooks_cleanup: true
gpuops_hooks_grace_seconds: 5
gpuops_hooks_deadline_seconds: 20
gpuops_hooks_script_seconds: 45
gpuops_hooks_allowed_gpu_programs: ["/usr/bin/nv-hostengine", "/usr/lib/xorg/Xorg"]
gpuops_hooks_gpu_services:
  ["dcgm-exporter", "nvidia-dcgm-exporter", "nvidia-dcgm", "nvidia-imex", "nvidia-persistenced"]
gpuops_hooks_resumes_per_day: 3
gpuops_hooks_record_days: 30
gpuops_hooks_record_mb: 200
gpuops_hooks_interval: 120
# gpuops_hooks_requeue_delay:
