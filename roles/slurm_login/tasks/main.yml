---
- name: Run sackd, which keeps Slurm's files current for the commands
  gpuops.slurm.slurm_daemon:
    daemon: sackd
    slurm: "{{ gpuops.slurm.install.login }}"
    files:
      - path: "{{ gpuops.os.daemon_options_directory }}/sackd"
        content: "{{ lookup('ansible.builtin.template', 'options.j2') }}"
        restarts: sackd.service
      - path: /etc/systemd/system/sackd.service.d/gpuops.conf
        content: "{{ lookup('ansible.builtin.file', 'unit.conf', rstrip=false) }}"
        restarts: sackd.service
  when: gpuops.slurm.login_daemon == 'sackd'

- name: Run slurmd in no partition instead, on releases before sackd
  ansible.builtin.include_role:
    name: gpuops.slurm.slurm_compute
  when: gpuops.slurm.login_daemon == 'slurmd'
