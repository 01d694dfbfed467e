---
- name: Put a backup onto the head
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight: { step: inventory }
    - name: Survey the head, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
      vars:
        preflight_lock: true
    - name: Mount the state directory that two heads share
      ansible.builtin.include_role: { name: gpuops.slurm.nfs, tasks_from: converge, rolespec_validate: false }
      when: groups.slurm_head | length > 1 and gpuops.settings.nfs_shares != []
    - name: Put the backup onto the head
      ansible.builtin.import_role: { name: gpuops.slurm.restore, tasks_from: converge, rolespec_validate: false }

- name: Find out what has happened since the backup
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Look for running jobs and used job ids
      ansible.builtin.import_role: { name: gpuops.slurm.restore, tasks_from: survey, rolespec_validate: false }

- name: Set the head up around it
  ansible.builtin.import_playbook: site.yml
