---
hosts: [gpu]
state: driver_state
uses: [nvidia_repository]
files:
  - { path: /etc/modprobe.d/gpuops-nvidia.conf, file: modprobe.conf }
