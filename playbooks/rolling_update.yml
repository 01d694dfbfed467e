---
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml
  vars:
    preflight_lock: true

- name: Find the nodes that are due
  hosts: slurm_compute
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - name: Pick the nodes
      ansible.builtin.import_role: { name: gpuops.slurm.rolling_update, tasks_from: pick, rolespec_validate: false }

- name: Update them, a batch at a time
  # In the inventory's order. That of the second group is the order in which the nodes happened to answer.
  hosts: slurm_compute,&~^rolling_update_due$
  gather_facts: false
  strategy: *in_step
  become: true
  serial: "{{ hostvars[groups.rolling_update_due[0]].gpuops.settings.rolling_batch | default(1) }}"
  vars:
    preflight_lock: true
  tasks:
    - name: Stop at the limit of failures
      ansible.builtin.meta: end_play
      # In one expression, since ansible-core 2.18 would turn a variable that holds hostvars into text.
      when: >-
        ansible_play_hosts_all | map('extract', hostvars) | selectattr('rolling_update_drained', 'defined')
        | rejectattr('rolling_update_over', 'defined') | length > gpuops.settings.rolling_max_failures

    - name: Update a batch
      block:
        - name: Drain the node
          ansible.builtin.import_role:
            { name: gpuops.slurm.rolling_update, tasks_from: drain, rolespec_validate: false }
        - name: Leave a node that is still busy for the next run
          when: rolling_update_drained.jobs != [] and not ansible_check_mode
          block:
            - name: Resume the node
              ansible.builtin.import_role:
                { name: gpuops.slurm.rolling_update, tasks_from: resume, rolespec_validate: false }
            - name: Do not count it as a failure
              ansible.builtin.set_fact:
                rolling_update_over: busy
            - name: Pass over it
              ansible.builtin.meta: end_host
        - name: Plan anew, from the records of the earlier batches
          ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
        - name: Set up the driver
          ansible.builtin.import_tasks: tasks/driver.yml
        - name: Set up the components
          ansible.builtin.import_tasks: tasks/hosts.yml
        - name: Bring Slurm's files up to date
          ansible.builtin.import_tasks: tasks/slurm.yml
        - name: Set up the compute node
          ansible.builtin.import_tasks: tasks/compute.yml
        - name: Set up monitoring
          ansible.builtin.import_tasks: tasks/monitoring.yml
        - name: Upgrade, reboot, check and resume
          ansible.builtin.import_role:
            { name: gpuops.slurm.rolling_update, tasks_from: finish, rolespec_validate: false }
      rescue:
        # Ansible would otherwise stop at the first batch that fails as a whole.
        - name: Leave the node drained, and go on
          ansible.builtin.debug:
            msg: "{{ inventory_hostname }} failed at: {{ ansible_failed_task.name }}"

- name: Sum up
  hosts: slurm_compute
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Forget a rollout that is complete, so that the same command can be used again
      gpuops.slurm._component: { name: rolling_update, step: forget }
      when: >-
        ansible_play_hosts_all | length == ansible_play_hosts | length
        and groups.rolling_update_due | default([]) | map('extract', hostvars)
        | map(attribute='rolling_update_over', default='') | reject('==', 'done') | list == []
    - name: Release the lock
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: unlock, rolespec_validate: false }
      tags: always
    - name: Name the nodes that have not had the update
      ansible.builtin.fail:
        msg: >-
          It {{ 'failed, and stays drained' if failed else 'was busy, or had no turn' }}.
          Run this playbook again; finished nodes are skipped.
      vars:
        failed: "{{ rolling_update_drained is defined and rolling_update_over is not defined }}"
      when: "'rolling_update_due' in group_names and rolling_update_over | default('') != 'done'"
