---
only_if: joined
needs_groups: true
uses: [job_hooks]
changes_slurm: true
