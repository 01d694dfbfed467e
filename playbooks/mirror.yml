---
- name: Say what to mirror; no host is contacted
  hosts: all,localhost
  gather_facts: false
  strategy: &in_step >-
    {{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}
  tasks:
    - name: Check groups and variables
      gpuops.slurm._preflight: { step: inventory }
      run_once: true # noqa: run-once[task]

- name: List it for the compute nodes' versions
  hosts: slurm_compute
  gather_facts: false
  strategy: *in_step
  tasks:
    - name: Write the lists, and fetch the wheels
      ansible.builtin.import_role: { name: gpuops.slurm.mirror, rolespec_validate: false }
      run_once: true # noqa: run-once[task]
