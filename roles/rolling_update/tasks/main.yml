---
- name: Name the update
  gpuops.slurm.name_update:
  register: rolling_update_wanted

- name: Pick the nodes that have not had it
  ansible.builtin.group_by:
    key: rolling_update_due
  changed_when: false
  when: gpuops.facts.rolled != rolling_update_wanted.name
