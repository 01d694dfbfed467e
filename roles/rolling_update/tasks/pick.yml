---
- name: Find out whether the node has had this update
  gpuops.slurm._component: { name: rolling_update, step: due }
  become: true
  register: rolling_update_node

- name: Pick the nodes that are due
  ansible.builtin.group_by:
    key: rolling_update_due
  changed_when: false
  when: rolling_update_node.due
