---
- name: Submit jobs
  module_defaults:
    gpuops.slurm.slurm_verify:
      probe: "{{ lookup('ansible.builtin.file', 'probe.py') }}"
      node_names: "{{ gpuops_cluster.node_names }}"
      records: "{{ gpuops_cluster.records }}"
      losses: "{{ gpuops_cluster.losses }}"
      files: "{{ gpuops_cluster.files }}"
      tcpxo_plugins: "{{ gpuops_cluster.tcpxo_plugins }}"
      user: "{{ gpuops_cluster.head.settings.verify_user }}"
      timeout: "{{ gpuops_cluster.head.settings.verify_timeout }}"
      host_defaults: "{{ gpuops_cluster.head.wanted.common }}"
  vars:
    verify_nodes: "{{ ansible_play_hosts | intersect(groups.slurm_compute) | sort }}"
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
