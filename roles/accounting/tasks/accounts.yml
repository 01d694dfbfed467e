---
- name: Declare accounts, users and QOS
  gpuops.slurm._component: { name: accounting, step: accounts }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'first_head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Stop slurmdbd, if accounting has been switched off
  gpuops.slurm._component: { name: accounting, step: remove }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'first_head') }}"
  run_once: "{{ preflight_role is not defined }}"
  tags: always
