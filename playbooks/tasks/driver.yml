---
- name: NVIDIA's repository
  ansible.builtin.import_role: { name: gpuops.slurm.nvidia_repository, rolespec_validate: false }
  tags: [nvidia_repository, gpu_stack]
- name: The driver
  ansible.builtin.import_role: { name: gpuops.slurm.nvidia_driver, rolespec_validate: false }
  tags: [nvidia_driver, gpu_stack]

- name: Look at the hosts again, and plan anew
  ansible.builtin.include_role:
    name: gpuops.slurm.preflight
    apply: { tags: always }
  vars:
    preflight_lock: true
  when: gpuops_cluster.drivers_due and not ansible_check_mode
  tags: always
