---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_sssd_state: "absent"
gpuops_sssd_urls: []
# gpuops_sssd_search_base:
gpuops_sssd_login_groups: []
# gpuops_sssd_ca_file:
# gpuops_sssd_bind_dn:
# gpuops_sssd_bind_password:
gpuops_sssd_schema: "rfc2307"
gpuops_sssd_settings: {}
