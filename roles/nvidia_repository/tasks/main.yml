---
- name: Add the repository, with its key pinned
  gpuops.slurm.nvidia_repository:
    state: "{{ gpuops.settings.nvidia_repository_state }}"
    url: "{{ gpuops.nvidia.url }}"
    key_url: "{{ gpuops.nvidia.key_url }}"
    fingerprint: "{{ gpuops.nvidia.fingerprint }}"
    source: "{{ lookup('ansible.builtin.template', 'source.list.j2') }}"
  when: gpuops.gpu_node
