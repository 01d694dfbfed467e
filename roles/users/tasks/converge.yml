---
# File servers go first, since only they can make a home on their export.
- name: Create the users on the file servers
  gpuops.slurm._component: { name: users, step: file_servers }
  become: true

- name: Create the users on the other hosts
  gpuops.slurm._component: { name: users }
  become: true
