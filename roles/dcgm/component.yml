---
hosts: [gpu]
image: boot
uses: [nvidia_repository]
files:
  - { path: /etc/systemd/system/nvidia-dcgm.service.d/gpuops.conf, file: unit.conf }
