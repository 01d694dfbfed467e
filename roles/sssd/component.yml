---
traces: [/usr/share/pam-configs/gpuops-homes]
files:
  - { path: /etc/ssh/sshd_config.d/gpuops-sssd.conf, file: sshd.conf, restarts: ssh.service }
  - { path: /usr/share/pam-configs/gpuops-homes, file: pam-profile }
options:
  # For a host that serves the home directories. Root on its clients may not make any.
  server_files:
    - { path: /etc/systemd/system/gpuops-homes.service, template: homes.service.j2 }
    - { path: /etc/systemd/system/gpuops-homes.timer, file: homes.timer }
