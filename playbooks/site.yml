---
# Preflight checks every variable against the roles' argument specs, so the roles need not each do it again.
# Hosts share one plan, so they must stay in step. A fixed strategy would turn Mitogen off.
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml
  vars:
    preflight_lock: true

- name: Give GPU nodes their driver, without which their GPUs cannot be recorded
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - name: Set up the driver
      ansible.builtin.import_tasks: tasks/driver.yml

- name: Set up every host, and the controller
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Set up the components
      ansible.builtin.import_tasks: tasks/hosts.yml
    - name: Bring Slurm's files up to date
      ansible.builtin.import_tasks: tasks/slurm.yml

- name: Set up compute nodes
  hosts: slurm_compute
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Set up the compute node
      ansible.builtin.import_tasks: tasks/compute.yml

- name: Set up login nodes
  hosts: "~^slurm_(head|login)$,!{{ groups | gpuops.slurm._head }},!slurm_compute"
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - { name: Follow the controller's files, gpuops.slurm._component: { name: slurm_login }, tags: slurm }

- name: Set up monitoring
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  strategy: *in_step
  become: true
  tasks:
    - name: Set up monitoring
      ansible.builtin.import_tasks: tasks/monitoring.yml
      tags: monitoring
    - name: Forget the settings that a site's own playbook gave single roles
      gpuops.slurm._component: { name: preflight, step: forget }
    - name: Release the lock
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: unlock, rolespec_validate: false }
      tags: always
