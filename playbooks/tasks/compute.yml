---
- name: Slurm on compute nodes
  ansible.builtin.import_role: { name: gpuops.slurm.slurm_compute, rolespec_validate: false }
  when: not gpuops_cluster.joined
  tags: slurm
- name: SSH into jobs
  ansible.builtin.import_role: { name: gpuops.slurm.pam_adopt, rolespec_validate: false }
  tags: pam_adopt
