---
- name: Resume the node, unless someone else has drained it
  gpuops.slurm.slurm_node:
    name: "{{ lookup('gpuops.slurm.planned', 'node').name }}"
    state: resumed
    reason: rolling update
    missing_ok: true
  delegate_to: "{{ gpuops_cluster.head.host }}"
