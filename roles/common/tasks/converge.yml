---
- name: Set host defaults and the cluster's names
  gpuops.slurm._component: { name: common }
  become: true

- name: Give the head the cluster's names, if it is outside the limit
  gpuops.slurm._component: { name: common, step: head }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
