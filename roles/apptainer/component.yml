---
image: install
sources: apptainer_packages
needs_sources: true
traces: [/etc/gpuops/apptainer.json]
