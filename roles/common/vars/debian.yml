---
# Slurm asks systemd for its cgroup v2 scope over D-Bus.
common_packages: [dbus, logrotate]
common_files:
  - { path: /etc/needrestart/conf.d/gpuops.conf, file: needrestart.conf }
  - { path: /etc/apt/apt.conf.d/90gpuops, file: unattended-upgrades.conf }
