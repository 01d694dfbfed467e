---
- name: Resume the node, unless someone else has drained it
  gpuops.slurm._component: { name: rolling_update, step: resume }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
