---
- name: Remember the role's settings
  gpuops.slurm._component: { name: preflight, step: finish }
  become: true

- name: Bring the cluster's Slurm files up to date
  when: gpuops.changes_slurm
  block:
    - name: Configure our own controller
      ansible.builtin.import_role:
        { name: gpuops.slurm.slurm_controller, tasks_from: converge, rolespec_validate: false }
    - name: Add our settings to the site's Slurm
      ansible.builtin.import_role: { name: gpuops.slurm.slurm_join, tasks_from: converge, rolespec_validate: false }

- name: Put the new settings in force, where the inventory has none of our groups
  gpuops.slurm._component: { name: preflight, step: apply }
  become: true

- name: Remove what Slurm's files no longer name
  gpuops.slurm._component: { name: preflight, step: remove }
  become: true

- name: Release the lock
  ansible.builtin.import_tasks: unlock.yml
