---
- name: Have DMA-BUF or peermem, and the verbs libraries
  gpuops.slurm.rdma:
    state: "{{ gpuops.settings.rdma_state }}"
    packages: "{{ gpuops.os.rdma_packages }}"
    files:
      - path: /etc/modules-load.d/gpuops-peermem.conf
        content: "{{ lookup('ansible.builtin.file', 'peermem.conf', rstrip=false) }}"
  when: gpuops.gpu_node and gpuops.facts.ports | length > 0
