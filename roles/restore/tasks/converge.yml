---
- name: Find the backup
  gpuops.slurm._component: { name: restore, step: source }
  become: true
  register: restore_source

- name: Make a private directory for the backup
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
  check_mode: false
  changed_when: false
  register: restore_inbox

- name: Send and unpack the backup
  vars:
    local_file: "{{ restore_stopover.path ~ '/backup' if restore_source.host else restore_source.path }}"
  block:
    - name: Make a private directory on the Ansible machine
      ansible.builtin.tempfile:
        state: directory
      vars: &locally
        ansible_become: false
      delegate_to: localhost
      check_mode: false
      changed_when: false
      register: restore_stopover

    - name: Fetch the backup from the host that keeps it
      ansible.builtin.fetch:
        src: "{{ restore_source.path }}"
        dest: "{{ local_file }}"
        flat: true
      delegate_to: "{{ restore_source.host | default(inventory_hostname, true) }}"
      check_mode: false
      changed_when: false
      when: restore_source.host != ''

    - name: Send the backup to the head
      ansible.builtin.copy:
        src: "{{ local_file }}"
        dest: "{{ restore_inbox.path }}/backup"
        mode: "0600"
      diff: false

    - name: Check and unpack the backup
      gpuops.slurm._component:
        name: restore
        options: { archive: "{{ restore_inbox.path }}/backup" }
  always:
    - name: Remove the head's copy
      ansible.builtin.file:
        path: "{{ restore_inbox.path }}"
        state: absent
      check_mode: false
      changed_when: false

    - name: Remove the Ansible machine's copy
      ansible.builtin.file:
        path: "{{ restore_stopover.path }}"
        state: absent
      vars: *locally
      delegate_to: localhost
      check_mode: false
      changed_when: false
