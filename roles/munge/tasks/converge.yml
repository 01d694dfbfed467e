---
- name: Run munge on the head, with a key that is generated once
  gpuops.slurm._component: { name: munge, step: head }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Read the head's key, and make a credential with it
  gpuops.slurm._component: { name: munge, step: key }
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
  register: munge_head
  no_log: true

- name: Run munge with the head's key, and decode the head's credential
  gpuops.slurm._component:
    name: munge
    options:
      key: "{{ munge_head.key | default('', true) }}"
      credential: "{{ munge_head.credential | default('', true) }}"
  become: true
