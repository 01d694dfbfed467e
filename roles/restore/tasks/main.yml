---
- name: Make a private directory for the backup
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
  check_mode: false
  changed_when: false
  register: restore_inbox

- name: Send and unpack it
  block:
    - name: Send it
      ansible.builtin.copy:
        src: "{{ [lookup('ansible.builtin.env', 'PWD'), gpuops.settings.restore_from | expanduser] | path_join }}"
        dest: "{{ restore_inbox.path }}/backup"
        mode: "0600"
      diff: false

    - name: Check and unpack it
      gpuops.slurm.restore:
        archive: "{{ restore_inbox.path }}/backup"
        cluster: "{{ gpuops.settings.cluster_name }}"
        slurm_version: "{{ gpuops.slurm.version }}"
        state_directory: "{{ gpuops_cluster.slurm.state_directory }}"
        accounting: "{{ gpuops.wanted.accounting }}"
        overwrite: "{{ gpuops.settings.restore_overwrite }}"
  always:
    - name: Remove the head's copy
      ansible.builtin.file:
        path: "{{ restore_inbox.path }}"
        state: absent
      check_mode: false
      changed_when: false
