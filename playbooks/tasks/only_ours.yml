---
- name: Refuse a Slurm that someone else set up
  ansible.builtin.assert:
    that: not gpuops_cluster.joined
    fail_msg: This playbook needs a Slurm that site has set up, and gpuops_manage_slurm is false.
    quiet: true
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
