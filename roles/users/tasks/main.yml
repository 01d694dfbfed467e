---
# File servers go first, since only they can make a home on their export.
- name: Have the users on the file servers
  gpuops.slurm.users: &users
    users: "{{ gpuops.settings.users }}"
  when: gpuops.settings.users != [] and inventory_hostname in gpuops_cluster.shares.servers

- name: Have the users on the other hosts
  gpuops.slurm.users: *users
  when: gpuops.settings.users != [] and inventory_hostname not in gpuops_cluster.shares.servers
