---
image: boot
traces: [/var/lib/gpuops/originals/etc/chrony.conf, /var/lib/gpuops/originals/etc/chrony/chrony.conf]
