---
hosts: [head, compute]
image: boot
uses: [job_hooks]
traces: [/etc/gpuops/repair.json]
options:
  # What each kind of host gets.
  head:
    units: [gpuops-incidents.socket]
    files:
      - { path: /etc/systemd/system/gpuops-incidents@.service, file: incidents.service }
      - { path: /etc/systemd/system/gpuops-incidents.socket, file: incidents.socket, restarts: gpuops-incidents.socket }
  compute:
    units: [gpuops-watcher.service, gpuops-gpu-events.service, gpuops-idle-test.timer]
    files:
      - path: /etc/systemd/system/gpuops-watcher.service
        template: watcher.service.j2
        restarts: gpuops-watcher.service
      - path: /etc/systemd/system/gpuops-gpu-events.service
        file: gpu-events.service
        restarts: gpuops-gpu-events.service
      - { path: /etc/systemd/system/gpuops-idle-test.service, file: idle-test.service }
      - { path: /etc/systemd/system/gpuops-idle-test.timer, file: idle-test.timer, restarts: gpuops-idle-test.timer }
