---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_pam_adopt_state:
gpuops_pam_admins: []
gpuops_pam_admin_groups: ["sudo", "admin", "wheel", "google-sudoers"]
