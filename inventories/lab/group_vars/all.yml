---
ansible_user: admin

gpuops_slurm_conf:
  # Every container sees the host's few CPUs. GPU nodes claim 16, so that jobs can share a node as on real hardware.
  SlurmdParameters: config_overrides
  # These and the next four only make the lab react in seconds instead of minutes.
  SchedulerParameters: [sched_interval=1, batch_sched_delay=0, bf_interval=2]
  KillWait: 10
gpuops_hooks_requeue_delay: 10
gpuops_hooks_interval: 15
gpuops_hooks_deadline_seconds: 10
gpuops_monitoring_interval: 3
gpuops_repair: reboot
# Faults come often here.
gpuops_hooks_resumes_per_day: 1000

# Vendor software comes from molecule/standins. Each node serves the repository to itself.
built: "{{ lookup('ansible.builtin.env', 'LAB_BUILT') }}"
gpuops_nvidia_repository_url: http://127.0.0.1:8077/cuda/{distribution}/{architecture}
gpuops_nvidia_repository_fingerprint: "{{ lookup('ansible.builtin.file', built ~ '/repository/cuda/fingerprint') }}"
gpuops_grafana_repository_url: http://127.0.0.1:8077/grafana
gpuops_grafana_repository_fingerprint: >-
  {{ lookup('ansible.builtin.file', built ~ '/repository/grafana/fingerprint') }}
gpuops_dcgm_exporter_image: 127.0.0.1:8077/nvidia/k8s/dcgm-exporter:{version}-{variant}
# The lab asks no time server outside itself. The hosts also follow the head.
gpuops_time_servers: [127.0.0.2]
gpuops_nccl_inspector_libraries:
  - file: "{{ built }}/libstandin-inspector-cuda13.so"
  - file: "{{ built }}/libstandin-inspector-cuda12.so"
lab_slurm: "{{ '22.05' if lab_bare | default('') == 'bookworm' else '24.11' }}"
gpuops_enroot_packages:
  - file: "{{ built }}/repository/files/enroot_4.1.2-1.deb"
gpuops_pyxis_packages:
  - file: "{{ built }}/repository/files/nvslurm-plugin-pyxis_0.24.0-{{ lab_slurm }}.deb"
gpuops_bench_image: /opt/standins-built/trtllm
gpuops_bench_mounts: ["/home:/home"]
