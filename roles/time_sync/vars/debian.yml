---
time_sync_packages: [chrony]
time_sync_pool: 2.debian.pool.ntp.org
