---
- name: Make the lab's machines, as the inventory's lab_* variables describe them
  hosts: all
  gather_facts: false
  vars:
    step: ["{{ ansible_playbook_python }}", -m, lab.steps]
    bare_suites: "{{ ansible_play_hosts | map('extract', hostvars) | map(attribute='lab_bare', default='') | unique }}"
    own_variables: "{{ hostvars[inventory_hostname] | dict2items }}"
    machine: "{{ own_variables | selectattr('key', 'match', 'lab_|ansible_host$|inventory_hostname$') | items2dict }}"
  tasks:
    - name: Make the network, the SSH key and the shared /home
      ansible.builtin.command:
        argv: "{{ step + ['prepare'] }}"
      register: result
      changed_when: result.stdout == 'changed'
      delegate_to: localhost
      run_once: true # noqa: run-once[task]

    - name: Build a bare Debian image (the first time, under a minute)
      ansible.builtin.command:
        argv: "{{ step + ['bare-image', item] }}"
      loop: "{{ bare_suites | map('default', 'trixie', true) | unique }}"
      register: result
      changed_when: result.stdout == 'changed'
      delegate_to: localhost
      run_once: true # noqa: run-once[task]

    - name: Install Slurm into it with the image playbook (the first time, about a minute)
      ansible.builtin.command:
        argv: "{{ step + ['installed-image'] }}"
      when: "'' in bare_suites"
      register: result
      changed_when: result.stdout == 'changed'
      delegate_to: localhost
      run_once: true # noqa: run-once[task]

    - name: Add a kernel and QEMU to that
      ansible.builtin.command:
        argv: "{{ step + ['virtual-image'] }}"
      when: lab_virtual | default(false)
      register: result
      changed_when: result.stdout == 'changed'
      delegate_to: localhost
      run_once: true # noqa: run-once[task]

    - name: Start the machines
      ansible.builtin.command:
        argv: "{{ step + ['start', machine | to_json] }}"
      register: result
      changed_when: result.stdout == 'changed'
      delegate_to: localhost
