---
# Other roles read these two results, and never a gpuops_* variable, whose type Ansible does not guarantee.
- name: Read each host's settings and hardware
  gpuops.slurm.survey:
    image: "{{ preflight_image | default(false) }}"
  register: gpuops # noqa: var-naming[no-role-prefix]

- name: Plan the cluster from these and the head's records
  gpuops.slurm.plan:
    lock: "{{ preflight_lock | default(false) }}"
    without: "{{ preflight_without | default([]) }}"
    upgrading: "{{ preflight_upgrading | default(false) }}"
    image: "{{ preflight_image | default(false) }}"
  register: gpuops_cluster # noqa: var-naming[no-role-prefix]
  delegate_to: "{{ groups.slurm_head | default(['localhost']) | first | default('localhost') }}"
  run_once: true
  any_errors_fatal: true
