---
- name: Run slurmdbd and its database, whatever the limit
  gpuops.slurm.slurm_accounting:
    state: "{{ head.settings.accounting_state }}"
    slurm: "{{ head.slurm.install.accounting }}"
    user: "{{ gpuops_cluster.slurm.user }}"
    configuration: "{{ lookup('ansible.builtin.template', 'slurmdbd.conf.j2') }}"
    server_packages: "{{ head.os.database_packages }}"
    client_packages: "{{ head.os.database_client_packages }}"
    tuning:
      path: /etc/mysql/mariadb.conf.d/60-gpuops.cnf
      content: "{{ lookup('ansible.builtin.template', 'mariadb.cnf.j2') }}"
    files:
      - path: /etc/systemd/system/slurmdbd.service.d/gpuops.conf
        content: "{{ lookup('ansible.builtin.template', 'unit.conf.j2') }}"
        restarts: slurmdbd.service
  vars:
    head: "{{ gpuops_cluster.head }}"
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true
  any_errors_fatal: true
