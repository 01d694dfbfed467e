---
- name: Export the shared directories, whatever the limit
  gpuops.slurm.nfs:
    side: server
    packages: "{{ gpuops_cluster.head.os.nfs_server_packages }}"
    directories: "{{ exported | map(attribute='path') }}"
    exports: "{{ lookup('ansible.builtin.template', 'exports.j2') | default('', true) }}"
  vars:
    its_shares: "{{ gpuops_cluster.shares.all | selectattr('server', '==', item) }}"
    exported: "{{ its_shares | selectattr('state', '==', 'present') }}"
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
