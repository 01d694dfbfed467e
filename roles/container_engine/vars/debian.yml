---
container_engine_packages: [podman]
container_engine_files:
  - { path: /etc/apt/preferences.d/gpuops-container-toolkit, file: preferences }
container_engine_also_mirror: [libcap2]
