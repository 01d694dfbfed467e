---
- name: Export the shared directories, whatever the limit
  gpuops.slurm.nfs: &server
    side: server
    packages: "{{ gpuops_cluster.head.os.nfs_server_packages }}"
    shares: "{{ gpuops_cluster.shares.all | selectattr('server', '==', item) }}"
    clients: "{{ gpuops_cluster.shares.clients }}"
  loop: "{{ gpuops_cluster.shares.servers }}"
  when: gpuops.settings.nfs_shares != []
  delegate_to: "{{ item | default(inventory_hostname) }}"
  run_once: true

- name: Mount them
  gpuops.slurm.nfs:
    side: client
    packages: "{{ gpuops.os.nfs_client_packages }}"
    mounts: "{{ lookup('ansible.builtin.template', 'mounts.json.j2') | from_json }}"
  when: gpuops.settings.nfs_shares != []

- name: End the exports that these hosts have unmounted
  gpuops.slurm.nfs:
    <<: *server
    unmounted: "{{ ansible_play_batch + groups.slurm_booted | default([]) + [item] }}"
  loop: "{{ gpuops_cluster.shares.all | selectattr('state', '==', 'absent') | map(attribute='server') | unique }}"
  when: item in gpuops_cluster.shares.servers
  delegate_to: "{{ item | default(inventory_hostname) }}"
  run_once: true
