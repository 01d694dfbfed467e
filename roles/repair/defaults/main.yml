---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_repair_state: "present"
# gpuops_repair:
gpuops_repair_requeue: "failed"
# gpuops_repair_script:
# gpuops_repair_limit:
gpuops_repair_same_fault: 2
gpuops_repair_per_week: 5
gpuops_repair_blocked_seconds: 1800
# gpuops_repair_idle_test_hours:
