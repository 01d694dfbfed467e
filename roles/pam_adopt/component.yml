---
hosts: [compute]
needs_groups: true
traces: [/etc/pam.d/gpuops-adopt]
slurm:
  - file: slurm.conf
    required:
      PrologFlags: [Contain]
