---
time_sync_pool: ntp.ubuntu.com
