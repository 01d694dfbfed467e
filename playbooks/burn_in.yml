---
- name: Work out what the cluster should be
  ansible.builtin.import_playbook: preflight.yml

- name: Test GPUs and fabric at length
  hosts: slurm_compute
  gather_facts: false
  become: true
  environment: { GPUOPS_RUN: "{{ gpuops_cluster.run }}" }
  tasks:
    - name: Burn in
      ansible.builtin.import_role: { name: gpuops.slurm.burn_in, rolespec_validate: false }
