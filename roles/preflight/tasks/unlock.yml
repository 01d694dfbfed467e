---
- name: Release the lock that keeps other runs out
  gpuops.slurm._component: { name: preflight, step: unlock }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
