---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_accounting_state: "absent"
# gpuops_accounting_database:
# gpuops_accounting_password:
gpuops_accounting_qos: []
gpuops_accounting_accounts: []
gpuops_accounting_users: []
