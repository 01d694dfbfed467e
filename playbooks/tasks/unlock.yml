---
- name: Let other runs in
  gpuops.slurm.run_lock:
    release: "{{ gpuops_cluster.run }}"
  when: gpuops_cluster.run != ''
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true # noqa: run-once[task]
  tags: always
