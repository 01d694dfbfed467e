---
ansible_user: admin

gpuops_slurm_conf:
  # Every container sees the host's few CPUs. GPU nodes claim 16, so that jobs can share a node as on real hardware.
  SlurmdParameters: config_overrides
  # These and the next four only make the lab react in seconds instead of minutes.
  SchedulerParameters: [sched_interval=1, batch_sched_delay=0]
  KillWait: 10
gpuops_hooks_requeue_delay: 10
gpuops_hooks_interval: 15
gpuops_hooks_deadline_seconds: 10
gpuops_monitoring_interval: 3
# Faults come often here.
gpuops_hooks_resumes_per_day: 1000

# Vendor software comes from molecule/standins. Each node serves the repository to itself.
built: "{{ lookup('ansible.builtin.env', 'LAB_BUILT') }}"
gpuops_nvidia_repository_url: http://127.0.0.1:8077
gpuops_nvidia_repository_key_url: http://127.0.0.1:8077/key.pub
gpuops_nvidia_repository_fingerprint: "{{ lookup('ansible.builtin.file', built ~ '/repository/fingerprint') }}"
gpuops_grafana_repository_url: http://127.0.0.1:8077
gpuops_grafana_repository_fingerprint: "{{ gpuops_nvidia_repository_fingerprint }}"
gpuops_dcgm_exporter_image: 127.0.0.1:8077/nvidia/k8s/dcgm-exporter:{version}-ubuntu22.04
gpuops_nccl_inspector_libraries:
  - file: "{{ built }}/libstandin-inspector-cuda13.so"
  - file: "{{ built }}/libstandin-inspector-cuda12.so"
gpuops_enroot_packages:
  - file: "{{ built }}/repository/enroot_4.1.2-1.deb"
gpuops_pyxis_packages:
  - file: "{{ built }}/repository/nvslurm-plugin-pyxis_0.24.0-24.11.deb"
gpuops_bench_image: /opt/standins-built/trtllm
gpuops_bench_mounts: ["/home:/home"]
