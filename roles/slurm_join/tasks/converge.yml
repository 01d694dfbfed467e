---
- name: Check the change, and write the head's files
  gpuops.slurm._component: { name: slurm_join, step: head }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Write the other hosts' files
  gpuops.slurm._component: { name: slurm_join }
  become: true

- name: Put the new settings in force
  gpuops.slurm._component: { name: slurm_join, step: apply }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
