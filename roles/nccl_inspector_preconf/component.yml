---
image: install
uses: [spank_plugin, nccl_inspector]
removed_after_slurm: true
traces: [/usr/local/lib/gpuops/nccl-inspector]
module:
  all_jobs: nccl_all_jobs
  dump_interval_us: nccl_dump_interval_us
  dump_root: nccl_dump_root
  roots: nccl_roots
slurm:
  - file: plugstack.conf
    position: 90
    line:
      - optional
      - /usr/local/lib/gpuops/spank_gpuops.so
      - preconf
      - enabled=$nccl_preconf_enabled
      - all-jobs=$nccl_all_jobs
      - profiler-plugin=/usr/local/lib/gpuops/nccl-inspector/libnccl-profiler-inspector.so
      - dump-root=$nccl_dump_root
      - min-free-mb=$nccl_dump_min_free_mb
      - dump-dir=$nccl_dump_dir
      - prom-dump=$nccl_prom_dump
      - dump-verbose=$nccl_dump_verbose
      - dump-thread-interval-microseconds=$nccl_dump_interval_us
      - ring-size=$nccl_ring_size
      - min-size-bytes=$nccl_min_size_bytes
