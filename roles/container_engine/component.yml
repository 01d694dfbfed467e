---
hosts: [gpu]
image: boot
uses: [nvidia_repository]
files:
  - { path: /etc/systemd/system/nvidia-cdi-refresh.service.d/gpuops.conf, file: cdi-refresh.conf }
