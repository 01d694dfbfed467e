---
hosts: [gpu]
sources: gdrcopy_packages
needs_sources: true
traces: [/etc/gpuops/gdrcopy.json]
options: { device: /dev/gdrdrv, device_unit: gdrdrv.service }
