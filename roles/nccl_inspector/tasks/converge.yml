---
- name: Set up the dump root
  ansible.builtin.import_tasks: dump_root.yml

- name: Install the library, and check that the dump root is shared
  gpuops.slurm._component: { name: nccl_inspector }
  become: true
