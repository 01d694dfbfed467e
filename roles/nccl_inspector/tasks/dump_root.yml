---
- name: Make and prune the dump root, on its file server or the first login host
  gpuops.slurm._component: { name: nccl_inspector, step: dump_root }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'dump_keeper') }}"
  run_once: "{{ preflight_role is not defined }}"
  ignore_unreachable: true
  register: nccl_inspector_dumps

- name: Say where NCCL Inspector can be had
  ansible.builtin.debug:
    msg: "{{ nccl_inspector_dumps.note }}"
  when: nccl_inspector_dumps.note is defined
  run_once: "{{ preflight_role is not defined }}"
