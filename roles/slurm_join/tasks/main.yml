---
- name: Add our settings to the site's Slurm
  module_defaults:
    gpuops.slurm.slurm_join:
      included: >-
        {{ lookup('ansible.builtin.template', 'included.j2', template_vars={'lines': gpuops_cluster.included})
        | default('', true) }}
      plugstack: >-
        {{ lookup('ansible.builtin.template', 'included.j2',
        template_vars={'lines': gpuops_cluster.plugstack}) | default('', true) }}
      leave: "{{ gpuops.settings.leave }}"
  block:
    - name: Check the change
      gpuops.slurm.slurm_join:
        step: prepare
        location: "{{ gpuops_cluster.head.facts.joined }}"
        prepared: "{{ (ansible_play_batch if job_hooks_result is defined else []) | map('extract', node_names) }}"
      vars:
        node_names: "{{ lookup('gpuops.slurm.planned', 'node_names') }}"
      delegate_to: "{{ gpuops_cluster.head.host }}"
      run_once: true
      any_errors_fatal: true

    # First, because hosts may share its directory.
    - name: Write the head's files, whatever the limit
      gpuops.slurm.slurm_join:
        step: write
        location: "{{ gpuops_cluster.head.facts.joined }}"
        is_head: true
      register: slurm_join_head
      delegate_to: "{{ gpuops_cluster.head.host }}"
      run_once: true
      any_errors_fatal: true

    - name: Write the other hosts' files
      gpuops.slurm.slurm_join:
        step: write
        location: "{{ gpuops.facts.joined }}"
      register: slurm_join_written
      when: inventory_hostname != gpuops_cluster.head.host

    - name: Put them in force
      gpuops.slurm.slurm_join:
        step: apply
        location: "{{ gpuops_cluster.head.facts.joined }}"
        changed: >-
          {{ slurm_join_head is changed
          or ansible_play_batch | map('extract', hostvars, 'slurm_join_written') | select('changed') | length > 0 }}
        records: "{{ lookup('gpuops.slurm.planned', 'changed_records') }}"
      delegate_to: "{{ gpuops_cluster.head.host }}"
      run_once: true
      any_errors_fatal: true
