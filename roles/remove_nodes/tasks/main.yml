---
- name: Refuse what is no compute node
  ansible.builtin.assert:
    that: leaving != [] and wrong == []
    fail_msg: >-
      Name the nodes with -e gpuops_remove_nodes=NAME,NAME, while they are still in slurm_compute, and in no other
      group of ours. {{ 'That is not so for ' ~ wrong | join(', ') ~ '.' if wrong else '' }}
    quiet: true
  vars:
    leaving: "{{ gpuops.settings.remove_nodes }}"
    others: "{{ groups.slurm_head + groups.slurm_login | default([]) + groups.monitoring | default([]) }}"
    wrong: "{{ leaving | difference(groups.slurm_compute | difference(others)) }}"

- name: Drain them, and wait for their jobs
  gpuops.slurm.slurm_node:
    name: "{{ gpuops.settings.remove_nodes | select('in', names) | map('extract', names) }}"
    state: drained
    reason: being removed
    missing_ok: true
    wait: "{{ [gpuops.settings.remove_wait_seconds, 60] | min }}"
  vars:
    names: "{{ lookup('gpuops.slurm.planned', 'node_names') }}"
  register: remove_nodes_drained
  until: ansible_check_mode or remove_nodes_drained.jobs | default([]) == []
  retries: "{{ gpuops.settings.remove_wait_seconds // 60 + 1 }}"
  delay: 0

- name: Stop their slurmd, if they can be reached
  ansible.builtin.systemd_service:
    name: slurmd.service
    state: stopped
    enabled: false
  loop: "{{ gpuops.settings.remove_nodes }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true
