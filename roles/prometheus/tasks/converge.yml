---
- name: Run Prometheus with the planned targets
  gpuops.slurm._component: { name: prometheus }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'monitoring_host') }}"
  run_once: "{{ preflight_role is not defined }}"
