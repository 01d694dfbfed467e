---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_job_reports_state: "present"
gpuops_hang_seconds: 300
