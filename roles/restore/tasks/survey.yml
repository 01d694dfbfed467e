---
- name: Look for running jobs and used job ids
  gpuops.slurm._component: { name: restore, step: survey }
  become: true

- name: Leave what was found on the head
  gpuops.slurm._component: { name: restore, step: note }
  become: true
