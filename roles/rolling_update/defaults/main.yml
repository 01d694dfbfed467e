---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_rolling_batch: "10%"
gpuops_rolling_max_failures: 0
gpuops_rolling_wait_seconds: 86400
gpuops_rolling_upgrade: false
gpuops_rolling_reboot: false
# gpuops_rolling_id:
gpuops_rolling_health_seconds: 120
# For Ansible's own modules. Its default is in the login user's home, which root cannot read where NFS squashes it.
ansible_remote_tmp: /tmp
