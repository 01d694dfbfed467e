---
- name: Run slurmctld with the planned configuration, whatever the limit
  gpuops.slurm.slurm_controller:
    slurm: "{{ gpuops_cluster.head.slurm.install.head }}"
    user: "{{ gpuops_cluster.slurm.user }}"
    directories: "{{ gpuops_cluster.slurm.controller_directories }}"
    configuration:
      slurm.conf: "{{ lookup('ansible.builtin.template', 'slurm.conf.j2') }}"
      cgroup.conf: "{{ lookup('ansible.builtin.template', 'cgroup.conf.j2') }}"
      gres.conf: "{{ lookup('ansible.builtin.template', 'gres.conf.j2') }}"
    files:
      - path: /etc/systemd/system/slurmctld.service.d/gpuops.conf
        content: "{{ lookup('ansible.builtin.template', 'unit.conf.j2') }}"
        restarts: slurmctld.service
      - path: /etc/logrotate.d/slurmctld
        content: "{{ lookup('ansible.builtin.template', 'logrotate.j2') }}"
    plugstack: "{{ gpuops_cluster.plugstack }}"
    prepared: "{{ (ansible_play_batch if hooks_seen_to else []) | map('extract', node_names) }}"
    booted: "{{ gpuops_cluster.booted }}"
    records: "{{ lookup('gpuops.slurm.planned', 'changed_records') }}"
    forget: "{{ preflight_without | default([]) }}"
    witnesses: "{{ lookup('gpuops.slurm.planned', 'witnesses') }}"
    allow_job_loss: "{{ gpuops_cluster.head.settings.slurm_allow_job_loss }}"
  vars:
    planned_files: "{{ lookup('gpuops.slurm.planned', 'files') }}"
    node_names: "{{ lookup('gpuops.slurm.planned', 'node_names') }}"
    hooks_seen_to: "{{ job_hooks_result is defined or not gpuops.wanted.job_hooks }}"
  register: slurm_controller_result
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true
  any_errors_fatal: true
