---
# A host of the cluster needs nothing here: its plugin comes from spank_plugin, and its line from vars/slurm.yml.
- name: Put the plugin and its line into other roots, or into an image
  gpuops.slurm.nccl_inspector_preconf:
    state: "{{ 'present' if gpuops.wanted.nccl_inspector_preconf else 'absent' }}"
    roots: "{{ gpuops.settings.nccl_roots }}"
    image: "{{ gpuops_cluster.image }}"
    plugstack: "{{ gpuops_cluster.plugstack | select('search', 'spank_gpuops') }}"
  when: gpuops.settings.nccl_roots | length > 0 or gpuops_cluster.image
