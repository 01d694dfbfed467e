---
only_if: managed
needs_groups: true
image: boot
units: [dbus.socket, logrotate.timer]
files:
  - { path: /etc/systemd/logind.conf.d/gpuops.conf, file: logind.conf, restarts: systemd-logind.service }
  - { path: /etc/cloud/cloud.cfg.d/90-gpuops.cfg, file: cloud-init.cfg }
options:
  boot_files:
    - { path: /usr/local/lib/gpuops/hosts_file.py, file: ../../../plugins/module_utils/_shared/hosts_file.py }
    - { path: /etc/systemd/system/gpuops-hosts.service, template: hosts.service.j2 }
