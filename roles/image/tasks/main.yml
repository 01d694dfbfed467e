---
- name: Apply the role image
  vars: { preflight_role: image, preflight_image: true }
  block:
    - name: Survey the image, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Install the packages of the host's groups
      gpuops.slurm._component: { name: image }
      become: true
