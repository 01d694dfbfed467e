---
- { name: Load the firewall's table, gpuops.slurm._component: { name: firewall }, tags: firewall }
- { name: Run the node exporter, gpuops.slurm._component: { name: node_exporter }, tags: node_exporter }
- { name: Collect Slurm's metrics, gpuops.slurm._component: { name: slurm_metrics }, tags: slurm_metrics }
- { name: Set up job reports, gpuops.slurm._component: { name: job_reports }, tags: job_reports }
- { name: Keep the ledger of GPU time, gpuops.slurm._component: { name: usage }, tags: usage }
- name: Run Prometheus
  ansible.builtin.import_role: { name: gpuops.slurm.prometheus, tasks_from: converge, rolespec_validate: false }
  tags: prometheus
- name: Run Alertmanager
  ansible.builtin.import_role: { name: gpuops.slurm.alertmanager, tasks_from: converge, rolespec_validate: false }
  tags: alertmanager
- { name: Run the DCGM exporter, gpuops.slurm._component: { name: dcgm_exporter }, tags: dcgm_exporter }
- name: Run Grafana
  ansible.builtin.import_role: { name: gpuops.slurm.grafana, tasks_from: converge, rolespec_validate: false }
  tags: grafana
