---
- name: Resume the node, unless someone else has drained it
  gpuops.slurm.slurm_node:
    name: "{{ gpuops_cluster.node_names[inventory_hostname] }}"
    state: resumed
    reason: rolling update
    missing_ok: true
  delegate_to: "{{ gpuops_cluster.head.host }}"
