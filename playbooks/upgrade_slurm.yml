---
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml
  vars:
    preflight_lock: true
    preflight_upgrading: true

- name: Check the scope
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  any_errors_fatal: true
  tasks:
    - name: Refuse to leave any host behind
      gpuops.slurm._component: { name: upgrade_slurm, step: scope }
      run_once: true # noqa: run-once[task]
    - name: Download the new Slurm, and check that pyxis fits it
      gpuops.slurm._component: { name: upgrade_slurm, step: prepare }

- name: Stop the backup controller
  hosts: "~^slurm_head$,!{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  any_errors_fatal: true
  tasks:
    - name: Stop slurmctld
      gpuops.slurm._component: { name: upgrade_slurm, step: stop_backup }

- name: Back up the head, and upgrade slurmdbd and the controller
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  any_errors_fatal: true
  tasks:
    - name: Back up the head
      ansible.builtin.import_role: { name: gpuops.slurm.backup, tasks_from: converge, rolespec_validate: false }
    - name: Keep new jobs from starting
      gpuops.slurm._component: { name: upgrade_slurm, step: pause }
    - name: Replace Slurm and pyxis
      gpuops.slurm._component: { name: upgrade_slurm, step: replace }

- name: Upgrade the compute nodes
  hosts: "slurm_compute,!{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Replace Slurm and pyxis
      gpuops.slurm._component: { name: upgrade_slurm, step: replace }

- name: Upgrade the login nodes and the backup controller
  hosts: "~^slurm_(head|login)$,!{{ groups | gpuops.slurm._head }},!slurm_compute"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Replace Slurm and pyxis
      gpuops.slurm._component: { name: upgrade_slurm, step: replace }

- name: Rebuild the plugins, and converge
  ansible.builtin.import_playbook: site.yml

- name: Let jobs start again
  hosts: "{{ groups | gpuops.slurm._head }}"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: End the reservation
      gpuops.slurm._component: { name: upgrade_slurm, step: resume }
