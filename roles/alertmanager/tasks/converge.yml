---
- name: Run Alertmanager with the site's receivers
  gpuops.slurm._component: { name: alertmanager }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'monitoring_host') }}"
  run_once: "{{ preflight_role is not defined }}"
