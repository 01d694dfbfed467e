---
hosts: [gpu]
files:
  - { path: /etc/modules-load.d/gpuops-peermem.conf, file: peermem.conf }
