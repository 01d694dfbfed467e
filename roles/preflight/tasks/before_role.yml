---
- name: Survey the host, and plan
  ansible.builtin.import_tasks: main.yml

- name: Set up the components that the role needs
  gpuops.slurm._component: { name: preflight, step: prerequisites }
  become: true
