---
image: boot
needs: [enroot]
sources: pyxis_packages
needs_sources: true
removed_after_slurm: true
traces: [/usr/local/lib/gpuops/spank_pyxis.conf]
slurm:
  - file: plugstack.conf
    position: 50
    # All hosts share plugstack.conf, and only one whose pyxis fits its Slurm has this file.
    # Without the star, a configless controller that lacks it would wait a minute for it at every start.
    line: [include, /usr/local/lib/gpuops/spank_pyxis.*conf]
