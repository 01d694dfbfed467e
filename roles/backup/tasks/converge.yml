---
- name: Pack the head's state
  gpuops.slurm._component: { name: backup }
  become: true
  register: backup_made

- name: Bring the backup to the Ansible machine
  when: backup_made.archive is defined
  become: true
  vars:
    backup_file: "{{ backup_made.directory }}/{{ backup_made.archive | basename }}"
  block:
    - name: Create the directory for backups
      ansible.builtin.command:
        argv: [mkdir, -p, -m, "700", "{{ backup_made.directory }}"]
        creates: "{{ backup_made.directory }}"
      vars: &locally
        ansible_become: false
      delegate_to: localhost

    - name: Keep backups out of git, also those that lie beside the inventory
      ansible.builtin.lineinfile:
        path: "{{ item }}/.gitignore"
        line: "*Z.tar.gz"
        create: true
        mode: "0644"
      loop: "{{ [backup_made.directory, inventory_dir ~ '/backups'] | unique }}"
      when: item is directory
      vars: *locally
      delegate_to: localhost

    - name: Make the file, so that it is never readable by others
      ansible.builtin.copy:
        dest: "{{ backup_file }}"
        content: ""
        mode: "0600"
      vars: *locally
      delegate_to: localhost

    - name: Fetch the backup
      ansible.builtin.fetch:
        src: "{{ backup_made.archive }}"
        dest: "{{ backup_file }}"
        flat: true
      become: false

    - name: Create a directory on a second host
      ansible.builtin.file:
        path: "{{ backup_made.kept | dirname }}"
        state: directory
        mode: "0700"
      delegate_to: "{{ backup_made.keeper }}"
      ignore_unreachable: true

    - name: Leave a copy there, in case the head is lost
      ansible.builtin.copy:
        src: "{{ backup_file }}"
        dest: "{{ backup_made.kept }}"
        mode: "0600"
      diff: false
      delegate_to: "{{ backup_made.keeper }}"
      ignore_unreachable: true
      register: backup_second_copy

    - name: Say where the backup is
      ansible.builtin.debug:
        msg: >-
          The backup is {{ backup_file }}. It holds the munge key, and the scripts and variables of queued jobs.
          The head has it as {{ backup_made.kept }},
          {{ 'but it could not be sent to' if backup_second_copy is unreachable else 'and so has' }}
          {{ backup_made.keeper }}.
  always:
    - name: Remove the copy that was made for fetching
      ansible.builtin.file:
        path: "{{ backup_made.archive | dirname }}"
        state: absent
