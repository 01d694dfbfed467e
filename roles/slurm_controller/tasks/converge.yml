---
- name: Write to the state directory that two heads share
  gpuops.slurm._component: { name: slurm_controller, step: offer }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
  when: groups.slurm_head | default([]) | length > 1

- name: Read that on the other head
  gpuops.slurm._component: { name: slurm_controller, step: confirm }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'other_head') }}"
  run_once: "{{ preflight_role is not defined }}"
  ignore_unreachable: true
  when: groups.slurm_head | default([]) | length > 1

- name: Run slurmctld on the head with the planned configuration
  gpuops.slurm._component: { name: slurm_controller }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Run the backup controller
  gpuops.slurm._component: { name: slurm_controller, step: standby }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'other_head') }}"
  run_once: "{{ preflight_role is not defined }}"
  ignore_unreachable: true
  when: groups.slurm_head | default([]) | length > 1
