---
time_sync_packages: [chrony]
time_sync_pool: 2.debian.pool.ntp.org
time_sync_unit: &unit chrony.service
time_sync_includes: [confdir /etc/chrony/conf.d, sourcedir /etc/chrony/sources.d]
time_sync_files:
  - { path: /etc/chrony/chrony.conf, template: chrony.conf.j2, restarts: *unit }
