---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_bench_state: "present"
# gpuops_bench_partition:
# gpuops_bench_account:
# gpuops_bench_image:
gpuops_bench_mounts: []
