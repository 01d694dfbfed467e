---
- name: Export the shared directories
  gpuops.slurm._component: { name: nfs, step: export }
  become: true
  delegate_to: "{{ item | default(inventory_hostname) }}"
  run_once: "{{ preflight_role is not defined }}"
  loop: "{{ query('gpuops.slurm.planned', 'nfs_servers') | first }}"

- name: Mount the shared directories
  gpuops.slurm._component: { name: nfs }
  become: true

- name: End the exports that these hosts have unmounted
  gpuops.slurm._component: { name: nfs, step: unexport }
  become: true
  delegate_to: "{{ item | default(inventory_hostname) }}"
  run_once: "{{ preflight_role is not defined }}"
  loop: "{{ query('gpuops.slurm.planned', 'nfs_servers') | first }}"
