---
# Managed by gpuops.slurm. Copy this, fill in what is between angle brackets, and run: gpuops bench plan COPY
#
# A dense model of about 70B parameters in FP8, on two nodes with 8 H100s: four context workers of two GPUs on one,
# and two generation workers of four on the other. It is a starting point, not a tuned result.
slurm:
  # partition and account come from the site's defaults, unless you set them here.
  job_name: disagg-70b
  job_time: "01:30:00"
  set_segment: false # for NVL72 racks
  numa_bind: false # likewise

benchmark:
  mode: e2e # or gen_only, or gen_only_no_context
  input_length: 2048
  output_length: 256
  # For each generation worker. Without a dataset_file, prompts are random tokens of the lengths above.
  concurrency_list: [4, 16, 64]
  multi_round: 8 # requests = concurrency x this
  streaming: true

hardware:
  gpus_per_node: 8
  num_ctx_servers: 4
  num_gen_servers: 2
  # Workers share nodes. Without it each would get whole nodes, six in all.
  compact_packing: true

environment:
  # container_image and container_mount come from the site's defaults too.
  model_path: <model_path> # as seen in the container
  work_dir: . # logs go below this, which all nodes must share
  worker_env_var: TLLM_LOG_LEVEL=INFO TRTLLM_WORKER_DISABLE_GC=1
  server_env_var: TRTLLM_SERVER_DISABLE_GC=1

profiling:
  nsys_on: false
  ctx_profile_range: 10-30 # iterations
  gen_profile_range: 200-250
  nccl_inspector: false # true lets the report name a GPU that holds its worker back

# Each of these two goes to trtllm-serve as it is.
worker_config:
  ctx:
    tensor_parallel_size: 2
    max_batch_size: 4
    max_num_tokens: 8448 # a batch of prompts
    max_seq_len: 2112
    disable_overlap_scheduler: true
    cuda_graph_config: null # prompts differ too much in shape
    kv_cache_config: &cache
      enable_block_reuse: false # or repeated prompts would flatter the result
      free_gpu_memory_fraction: 0.8
    cache_transceiver_config: &transfer
      backend: DEFAULT
      max_tokens_in_buffer: 2112
  gen:
    tensor_parallel_size: 4
    max_batch_size: 64
    max_num_tokens: 2112
    max_seq_len: 2368 # input and output
    cuda_graph_config:
      enable_padding: true
      max_batch_size: 64
    kv_cache_config: *cache
    cache_transceiver_config: *transfer
