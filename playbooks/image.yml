---
- name: Refuse what cannot work
  ansible.builtin.import_playbook: preflight.yml
  vars:
    preflight_image: true

# Each component.yml says whether an image holds the component. The others are skipped.
- name: Install software
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  strategy: >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  become: true
  tasks:
    - { name: Install the packages of the host's groups, gpuops.slurm._component: { name: image } }
    - { name: Add NVIDIA's repository, ansible.builtin.import_tasks: tasks/driver.yml }
    - { name: Install the components, ansible.builtin.import_tasks: tasks/hosts.yml }
    - { name: Prepare the compute node, ansible.builtin.import_tasks: tasks/compute.yml }
    - { name: Prepare monitoring, ansible.builtin.import_tasks: tasks/monitoring.yml }
