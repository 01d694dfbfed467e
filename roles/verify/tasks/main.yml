---
- name: Submit jobs
  module_defaults:
    gpuops.slurm.slurm_verify:
      probe: "{{ lookup('ansible.builtin.file', 'probe.py') }}"
      node_names: "{{ lookup('gpuops.slurm.planned', 'node_names') }}"
      records: "{{ lookup('gpuops.slurm.planned', 'records') }}"
      losses: "{{ lookup('gpuops.slurm.planned', 'losses') }}"
      files: "{{ lookup('gpuops.slurm.planned', 'files') }}"
      tcpxo_plugins: "{{ lookup('gpuops.slurm.planned', 'tcpxo_plugins') }}"
      user: "{{ gpuops_cluster.head.settings.verify_user }}"
      timeout: "{{ gpuops_cluster.head.settings.verify_timeout }}"
      host_defaults: "{{ gpuops_cluster.head.wanted.common }}"
  vars:
    verify_booted: "{{ groups.slurm_booted | default([]) if ansible_limit is not defined else [] }}"
    verify_nodes: "{{ ansible_play_hosts | intersect(groups.slurm_compute) | sort + verify_booted }}"
  block:
    - name: From the head, to every node
      gpuops.slurm.slurm_verify:
        hosts: "{{ verify_nodes }}"
      delegate_to: "{{ gpuops_cluster.head.host }}"
      run_once: true

    - name: From each login node, to one node
      gpuops.slurm.slurm_verify:
        hosts: "{{ verify_nodes[:1] }}"
      when: "'slurm_login' in group_names and inventory_hostname != gpuops_cluster.head.host"
      throttle: 1
