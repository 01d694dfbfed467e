---
image: install
removed_after_slurm: true
traces: [/usr/local/lib/gpuops/spank_gpuops.so]
