---
- name: Install pyxis, if it was built for this Slurm, and PMIx
  gpuops.slurm.pyxis:
    state: "{{ 'present' if gpuops.wanted.pyxis else 'absent' }}"
    sources: "{{ gpuops.settings.pyxis_packages }}"
    packages: "{{ gpuops.os.pmix_packages }}"
    slurm_version: "{{ gpuops.slurm.version }}"
