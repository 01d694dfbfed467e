---
# All that depends on the operating system. Another family is another file like this one.
preflight_os:
  releases: [debian 12, debian 13, ubuntu 22.04, ubuntu 24.04]
  # Slurm asks systemd for its cgroup v2 scope over D-Bus.
  common_packages: [dbus, logrotate]
  munge_packages: [munge]
  compiler_packages: [gcc, libc6-dev]
  daemon_options_directory: /etc/default
  slurm:
    distribution:
      base: slurm-wlm-basic-plugins
      client: slurm-client
      slurmctld: slurmctld
      slurmd: slurmd
      sackd: sackd
      headers: libslurm-dev
    slurm-smd:
      base: slurm-smd
      client: slurm-smd-client
      slurmctld: slurm-smd-slurmctld
      slurmd: slurm-smd-slurmd
      sackd: slurm-smd-sackd
      headers: slurm-smd-dev
