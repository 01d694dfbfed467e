---
- name: Run slurmdbd and its database on the head
  gpuops.slurm._component: { name: accounting }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'first_head') }}"
  run_once: "{{ preflight_role is not defined }}"
