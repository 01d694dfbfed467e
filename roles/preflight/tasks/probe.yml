---
- name: See whether the first of the two heads answers
  gpuops.slurm._preflight: { step: probe }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'first_head') }}"
  run_once: "{{ preflight_role is not defined }}"
  ignore_unreachable: true
  when: groups.slurm_head | default([]) | length > 1 and not preflight_image | default(false)
