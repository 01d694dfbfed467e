---
- name: Pack the head's state
  gpuops.slurm.backup:
    cluster: "{{ gpuops.settings.cluster_name }}"
    slurm_version: "{{ gpuops.slurm.version }}"
    state_directory: "{{ gpuops_cluster.slurm.state_directory }}"
  register: backup_made

- name: Bring it to the controller
  when: backup_made.archive is defined
  vars:
    backup_directory: "{{ gpuops.settings.backup_directory or inventory_dir ~ '/backups' }}"
    backup_file: "{{ backup_directory }}/{{ backup_made.archive | basename }}"
  block:
    - name: Have a directory for it
      ansible.builtin.command:
        argv: [mkdir, -p, -m, "700", "{{ backup_directory }}"]
        creates: "{{ backup_directory }}"
      vars: &on_the_controller
        ansible_become: false
      delegate_to: localhost

    - name: Make the file, so that it is never readable by others
      ansible.builtin.copy:
        dest: "{{ backup_file }}"
        content: ""
        mode: "0600"
      vars: *on_the_controller
      delegate_to: localhost

    - name: Fetch it
      ansible.builtin.fetch:
        src: "{{ backup_made.archive }}"
        dest: "{{ backup_file }}"
        flat: true
      become: false

    - name: Say where it is
      ansible.builtin.debug:
        msg: The backup is {{ backup_file }}. It holds the munge key.
  always:
    - name: Remove the head's copy
      ansible.builtin.file:
        path: "{{ backup_made.archive | dirname }}"
        state: absent
