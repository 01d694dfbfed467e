---
- name: Run Alertmanager with the site's receivers, whatever the limit
  gpuops.slurm.alertmanager:
    state: "{{ 'present' if monitoring.wanted.alertmanager else 'absent' }}"
    packages: "{{ monitoring.os.alertmanager_packages }}"
    user: alertmanager
    address: 127.0.0.1:9093
    configuration: "{{ lookup('ansible.builtin.file', 'alertmanager.yml', rstrip=false) }}"
    files:
      - path: /etc/systemd/system/prometheus-alertmanager.service.d/gpuops.conf
        content: "{{ lookup('ansible.builtin.file', 'unit.conf', rstrip=false) }}"
        restarts: prometheus-alertmanager.service
  vars:
    monitoring: "{{ gpuops_cluster.monitoring }}"
  when: monitoring.host is not none
  delegate_to: "{{ gpuops_cluster.monitoring.host or inventory_hostname }}"
  run_once: true
