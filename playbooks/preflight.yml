---
- name: Check the inventory
  # localhost keeps this play from being skipped when the inventory is empty.
  hosts: all,localhost
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  tags: always
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight:
        step: inventory
        image: "{{ preflight_image | default(false) }}"
      run_once: true # noqa: run-once[task]

- name: Look at the hosts
  # A pattern, so that a missing optional group draws no warning.
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  strategy: *in_step
  become: true
  tags: always
  tasks:
    - name: Survey and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, rolespec_validate: false }
