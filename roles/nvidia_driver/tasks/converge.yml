---
- name: Have a working driver, and hold it and the kernel
  gpuops.slurm.nvidia_driver:
    state: "{{ gpuops.settings.driver_state }}"
    version: "{{ gpuops.nvidia.driver_version }}"
    packages: "{{ gpuops.nvidia.driver_packages }}"
    services: "{{ gpuops.nvidia.driver_services }}"
    headers_prefix: "{{ gpuops.os.kernel_headers_prefix }}"
    node_name: "{{ lookup('gpuops.slurm.planned', 'node').name }}"
    files:
      - path: /etc/apt/preferences.d/gpuops-nvidia-driver
        content: "{{ lookup('ansible.builtin.template', 'preferences.j2') }}"
  when: gpuops.gpu_node
  register: nvidia_driver_result
