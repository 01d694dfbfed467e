---
hosts: [head, login]
uses: [runtime]
files:
  - { path: /usr/local/share/gpuops/bench-h100.yaml, file: bench-h100.yaml }
  - path: /etc/gpuops/bench.json
    json:
      partition: settings.bench_partition
      account: settings.bench_account
      image: settings.bench_image
      mounts: settings.bench_mounts
