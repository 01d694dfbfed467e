---
- name: Submit jobs from the head to every node
  gpuops.slurm._component: { name: verify, step: head }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Submit jobs from each login node to one node
  gpuops.slurm._component: { name: verify }
  become: true
  throttle: 1

- name: Send a test alert
  gpuops.slurm._component: { name: verify, step: alert }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'monitoring_host') }}"
  run_once: "{{ preflight_role is not defined }}"
  when: gpuops.settings.verify_alert is not none
