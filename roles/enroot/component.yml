---
image: boot
needs: [job_hooks]
sources: enroot_packages
needs_sources: true
removed_after_slurm: true
traces: [/etc/gpuops/enroot.json, /etc/apparmor.d/gpuops-enroot, /var/lib/gpuops/enroot-capabilities]
files:
  - { path: /etc/enroot/enroot.conf, template: enroot.conf.j2 }
  - { path: /etc/enroot/mounts.d/40-gpuops-mps.fstab, file: mps.fstab }
  - path: /etc/gpuops/enroot.json
    json: { root: settings.enroot_root, cache_days: settings.enroot_cache_days }
