---
- name: Add NVIDIA's repository
  gpuops.slurm._component: { name: nvidia_repository }
  tags: [nvidia_repository, gpu_stack]
- name: Keep or install the driver
  ansible.builtin.import_role: { name: gpuops.slurm.nvidia_driver, tasks_from: converge, rolespec_validate: false }
  tags: [nvidia_driver, gpu_stack]
- { name: Install what finds the switches, gpuops.slurm._component: { name: topology }, tags: topology }

- name: Survey the hosts again, and plan anew
  ansible.builtin.include_role:
    name: gpuops.slurm.preflight
    rolespec_validate: false
    apply: { tags: always }
  vars:
    preflight_lock: true
  when: gpuops_cluster.drivers_due and not ansible_check_mode
  tags: always
