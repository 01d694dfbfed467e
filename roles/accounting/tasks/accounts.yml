---
- name: Declare accounts, users and QOS
  gpuops.slurm.slurm_accounts:
    qos: "{{ gpuops.settings.accounting_qos }}"
    accounts: "{{ gpuops.settings.accounting_accounts }}"
    users: "{{ gpuops.settings.accounting_users }}"
  when: (gpuops.settings.accounting_qos + gpuops.settings.accounting_accounts + gpuops.settings.accounting_users) != []
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true
