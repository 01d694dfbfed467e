---
- name: Choose the head to work through
  hosts: ~^slurm_head$
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  tasks:
    - name: Ask the first head
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: probe, rolespec_validate: false }

- name: Look at the head
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight: { step: inventory }
    - name: Survey the head, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
      vars:
        preflight_lock: true
    - name: Refuse a Slurm that someone else set up
      gpuops.slurm._component: { name: preflight, step: only_ours }

- name: Empty the nodes
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Drain the nodes, and stop their slurmd
      ansible.builtin.import_role: { name: gpuops.slurm.remove_nodes, tasks_from: converge, rolespec_validate: false }

- name: Take them out of Slurm and of monitoring
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  vars:
    preflight_lock: true
    preflight_without: "{{ gpuops.settings.remove_nodes }}"
  tasks:
    - name: Plan without them
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
    - name: Configure the controller
      ansible.builtin.import_role:
        { name: gpuops.slurm.slurm_controller, tasks_from: converge, rolespec_validate: false }
    - name: Update Prometheus's targets
      ansible.builtin.import_role: { name: gpuops.slurm.prometheus, tasks_from: converge, rolespec_validate: false }
    - name: Update the cluster's names
      ansible.builtin.import_role: { name: gpuops.slurm.common, tasks_from: converge, rolespec_validate: false }
    - name: Update the exports
      ansible.builtin.import_role: { name: gpuops.slurm.nfs, tasks_from: converge, rolespec_validate: false }
    - name: Release the lock
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: unlock, rolespec_validate: false }
      tags: always
    - name: Say what is left to do
      ansible.builtin.debug:
        msg: Now take {{ preflight_without | join(', ') }} out of the inventory, or site brings them back.
