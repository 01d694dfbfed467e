---
image: install
feature: nccl_dumps
needs: [runtime]
uses: [spank_plugin]
sources: nccl_inspector_libraries
needs_sources: true
removed_after_slurm: true
traces: [/etc/gpuops/nccl.json, /usr/local/lib/gpuops/nccl-inspector]
files:
  - { path: /etc/enroot/mounts.d/40-gpuops-nccl-inspector.fstab, template: mounts.fstab.j2 }
  - path: /etc/gpuops/nccl.json
    json: { dump_root: settings.nccl_dump_root, dump_days: settings.nccl_dump_days, dump_mb: settings.nccl_dump_mb }
options:
  pruning_files:
    - { path: /etc/systemd/system/gpuops-nccl-prune.service, file: prune.service }
    - { path: /etc/systemd/system/gpuops-nccl-prune.timer, file: prune.timer, restarts: gpuops-nccl-prune.timer }
module:
  sources: nccl_inspector_libraries
  dump_root: nccl_dump_root
  dump_days: nccl_dump_days
  roots: nccl_roots
  nccl_version: nccl_version
slurm:
  - when: flight_recorder
    file: plugstack.conf
    position: 91 # after PreConf, whose first word must come first
    line:
      - optional
      - /usr/local/lib/gpuops/spank_gpuops.so
      - flight-root=$nccl_dump_root
      - flight-min-free-mb=$nccl_dump_min_free_mb
