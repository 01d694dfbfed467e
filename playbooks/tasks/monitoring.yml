---
- name: The firewall
  ansible.builtin.import_role: { name: gpuops.slurm.firewall, rolespec_validate: false }
  tags: firewall
- name: The node exporter
  ansible.builtin.import_role: { name: gpuops.slurm.node_exporter, rolespec_validate: false }
  tags: node_exporter
- name: Slurm's metrics
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_metrics, rolespec_validate: false }
  tags: slurm_metrics
- name: Job reports
  ansible.builtin.import_role: { name: gpuops.slurm.job_reports, rolespec_validate: false }
  tags: job_reports
- name: Prometheus
  ansible.builtin.import_role: { name: gpuops.slurm.prometheus, rolespec_validate: false }
  tags: prometheus
- name: Alertmanager
  ansible.builtin.import_role: { name: gpuops.slurm.alertmanager, rolespec_validate: false }
  tags: alertmanager
- name: The GPU exporter
  ansible.builtin.import_role: { name: gpuops.slurm.dcgm_exporter, rolespec_validate: false }
  tags: dcgm_exporter
- name: Grafana
  ansible.builtin.import_role: { name: gpuops.slurm.grafana, rolespec_validate: false }
  tags: grafana
