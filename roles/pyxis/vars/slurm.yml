---
pyxis_declarations:
  - when: pyxis
    file: plugstack.conf
    position: 50
    # All hosts share plugstack.conf. Only one whose pyxis fits its Slurm has this file, and a missing one does no harm.
    line: [include, /usr/local/lib/gpuops/spank_pyxis.conf]
