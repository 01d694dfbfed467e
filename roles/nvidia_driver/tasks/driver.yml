---
- name: Keep or install the driver, and hold it and the kernel
  gpuops.slurm._component: { name: nvidia_driver }
  become: true
  register: nvidia_driver_result
