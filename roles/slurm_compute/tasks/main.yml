---
- name: Run slurmd, with its configuration from the controller
  gpuops.slurm.slurm_daemon:
    daemon: slurmd
    slurm: "{{ gpuops.slurm.install.compute }}"
    node_name: "{{ lookup('gpuops.slurm.planned', 'node').name }}"
    is_head: "{{ inventory_hostname == gpuops_cluster.head.host }}"
    programs: "{{ gpuops_cluster.slurm.job_programs if 'slurm_compute' in group_names else [] }}"
    directories: "{{ gpuops_cluster.slurm.slurmd_directories }}"
    files:
      - path: "{{ gpuops.os.daemon_options_directory }}/slurmd"
        content: "{{ lookup('ansible.builtin.template', 'options.j2') }}"
        restarts: slurmd.service
      - path: /etc/systemd/system/slurmd.service.d/gpuops.conf
        content: "{{ lookup('ansible.builtin.file', 'unit.conf', rstrip=false) }}"
        restarts: slurmd.service
      - path: /etc/logrotate.d/slurmd
        content: "{{ lookup('ansible.builtin.template', 'logrotate.j2') }}"
