---
image: install
removed_after_slurm: true
traces: [/opt/gpuops]
