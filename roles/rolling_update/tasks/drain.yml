---
# On the head, where each try also renews the run's lock.
- name: Drain, and wait for the jobs
  gpuops.slurm._component: { name: rolling_update, step: drain }
  become: true
  register: rolling_update_drained
  until: ansible_check_mode or rolling_update_drained.jobs | default([]) == [] or last_try
  retries: "{{ gpuops.settings.rolling_wait_seconds // 60 + 1 }}"
  delay: 0
  vars:
    last_try: "{{ rolling_update_drained.attempts | default(1) * 60 >= gpuops.settings.rolling_wait_seconds }}"
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
