---
- name: Apply the role restore
  vars: { preflight_role: restore }
  block:
    - name: Survey the host, and plan
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: main, rolespec_validate: false }
    - name: Put the backup onto the head
      ansible.builtin.import_tasks: converge.yml
      become: true
      when: "'head' in gpuops.kinds"
    - name: Find out what has happened since the backup
      ansible.builtin.import_tasks: survey.yml
    - name: Count this host as done
      gpuops.slurm._component: { name: preflight, step: finish }
      become: true
    - name: Release the lock
      ansible.builtin.import_role: { name: gpuops.slurm.preflight, tasks_from: unlock, rolespec_validate: false }
