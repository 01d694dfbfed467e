---
- name: Run site from wherever the collection is installed
  ansible.builtin.import_playbook: gpuops.slurm.site
