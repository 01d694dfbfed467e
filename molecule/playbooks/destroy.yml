---
- name: Remove the lab's machines
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the containers, their network and /home, and keep the images
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab.steps, remove-machines]
      register: result
      changed_when: result.stdout == 'changed'
