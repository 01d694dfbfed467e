---
- name: Apply the role rolling_update
  vars: { preflight_role: rolling_update, preflight_lock: false }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Update the compute node
      become: true
      when: "'compute' in gpuops.kinds"
      block:
        - name: Drain the node
          ansible.builtin.import_tasks: drain.yml
        - name: Leave a node that is still busy as it was
          ansible.builtin.import_tasks: resume.yml
          when: rolling_update_drained.jobs != [] and not ansible_check_mode
        - name: Refuse to update a node that is still busy
          ansible.builtin.fail:
            msg: Job {{ rolling_update_drained.jobs | join(', ') }} is still running, so the node was not updated.
          when: rolling_update_drained.jobs != [] and not ansible_check_mode
        - name: Upgrade, reboot, check and resume the node
          ansible.builtin.import_tasks: finish.yml
