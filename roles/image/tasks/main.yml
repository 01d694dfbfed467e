---
- name: Install the packages of the host's groups
  gpuops.slurm.image:
    packages: "{{ gpuops.os.common_packages + gpuops.os.munge_packages }}"
    installations: "{{ image_kinds | map('extract', gpuops.slurm.install) }}"
    units: [munge.service, slurmctld.service, slurmd.service, sackd.service]
  vars:
    image_kinds: "{{ group_names | select('match', 'slurm_(head|compute|login)$') | map('replace', 'slurm_', '') }}"
