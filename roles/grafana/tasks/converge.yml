---
- name: Run Grafana with its data source and dashboards
  gpuops.slurm._component: { name: grafana }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'monitoring_host') }}"
  run_once: "{{ preflight_role is not defined }}"
