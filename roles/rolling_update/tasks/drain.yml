---
# On the head, where each try also renews the run's lock.
- name: Drain, and wait for the jobs
  gpuops.slurm.slurm_node:
    name: "{{ lookup('gpuops.slurm.planned', 'node').name }}"
    state: drained
    reason: rolling update
    missing_ok: true
    wait: "{{ [gpuops.settings.rolling_wait_seconds, 60] | min }}"
  register: rolling_update_drained
  until: ansible_check_mode or rolling_update_drained.jobs | default([]) == [] or last_try
  retries: "{{ gpuops.settings.rolling_wait_seconds // 60 + 1 }}"
  delay: 0
  vars:
    last_try: "{{ rolling_update_drained.attempts | default(1) * 60 >= gpuops.settings.rolling_wait_seconds }}"
  delegate_to: "{{ gpuops_cluster.head.host }}"
