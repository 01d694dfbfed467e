---
nvidia_driver_files:
  - { path: /etc/apt/preferences.d/gpuops-nvidia-driver, template: preferences.j2 }
nvidia_driver_also_mirror: [build-essential, dkms]
