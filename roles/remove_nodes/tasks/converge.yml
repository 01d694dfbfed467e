---
- name: Drain the nodes, and wait for their jobs
  gpuops.slurm._component: { name: remove_nodes }
  become: true
  register: remove_nodes_drained
  until: ansible_check_mode or remove_nodes_drained.jobs | default([]) == []
  retries: "{{ gpuops.settings.remove_wait_seconds // 60 + 1 }}"
  delay: 0

- name: Stop their slurmd, if they can be reached
  ansible.builtin.systemd_service:
    name: slurmd.service
    state: stopped
    enabled: false
  become: true
  when: remove_nodes_drained is not skipped
  loop: "{{ gpuops.settings.remove_nodes }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true
