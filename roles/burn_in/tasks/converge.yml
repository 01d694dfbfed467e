---
- name: Run DCGM's diagnostic and nccl-tests, which can take hours
  gpuops.slurm._component: { name: burn_in }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
  register: burn_in_result

- name: Show the figures
  ansible.builtin.debug:
    msg:
      passed: "{{ burn_in_result.passed }}"
      GB/s: "{{ burn_in_result.bandwidth or 'not measured; set gpuops_burn_in_nccl_test' }}"
  when: burn_in_result.passed is defined
  run_once: "{{ preflight_role is not defined }}"
