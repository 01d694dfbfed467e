---
- name: Run slurmctld on the head with the planned configuration
  gpuops.slurm._component: { name: slurm_controller }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
