---
# The tasks of every role that has a single step on each host.
- name: Survey the host, plan, and set up what the role needs
  ansible.builtin.import_tasks: before_role.yml

- name: Set up {{ preflight_role }}
  gpuops.slurm._component: { name: "{{ preflight_role }}" }
  become: true

- name: Bring Slurm's files up to date
  ansible.builtin.import_tasks: after_role.yml
