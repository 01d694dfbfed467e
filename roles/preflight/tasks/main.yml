---
- name: Choose the head to work through
  ansible.builtin.import_tasks: probe.yml

- name: Read the host's settings and hardware
  gpuops.slurm._preflight:
    step: survey
    role: "{{ preflight_role | default('') }}"
    image: "{{ preflight_image | default(false) }}"
  become: true
  register: gpuops

# In a site's own play, run_once would fail under the strategy free, so there the step itself runs only once.
- name: Plan the cluster from the surveys and the head's records
  gpuops.slurm._preflight:
    step: plan
    lock: "{{ preflight_lock | default(preflight_role is defined) }}"
    without: "{{ preflight_without | default([]) }}"
    upgrading: "{{ preflight_upgrading | default(false) }}"
    image: "{{ preflight_image | default(false) }}"
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"
  register: gpuops_cluster
