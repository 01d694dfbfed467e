---
- name: Upgrade packages
  gpuops.slurm._component: { name: rolling_update, step: upgrade }

- name: Reboot the node, if that is asked for
  when: gpuops.settings.rolling_reboot and 'head' not in gpuops.kinds
  block:
    - name: Make sure that nobody has resumed the node meanwhile
      ansible.builtin.include_tasks: drain.yml
    - name: Reboot the idle node
      ansible.builtin.reboot:
        reboot_timeout: 1800
      when: ansible_check_mode or rolling_update_drained.jobs == []
      register: rolling_update_reboot
    - name: Refuse to count a node that could not be rebooted
      ansible.builtin.fail:
        msg: Job {{ rolling_update_drained.jobs | join(', ') }} has started on it, so it was not rebooted.
      when: rolling_update_reboot is skipped and not ansible_check_mode

# After a boot, slurmd and the fabric take a while.
- name: Check the node's health
  ansible.builtin.command:
    argv: [/usr/local/bin/gpuops, health]
  register: rolling_update_health
  until: rolling_update_health is succeeded
  retries: "{{ gpuops.settings.rolling_health_seconds // 5 }}"
  delay: 5
  changed_when: false
  when: gpuops.wanted.runtime

- name: Resume the node
  ansible.builtin.import_tasks: resume.yml

- name: Note that the node has had this update
  gpuops.slurm._component: { name: rolling_update, step: note }

- name: Count the node as done
  ansible.builtin.set_fact:
    rolling_update_over: done
