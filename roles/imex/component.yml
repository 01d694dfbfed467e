---
hosts: [gpu]
only_if: managed
needs_groups: true
image: install
uses: [nvidia_repository, job_hooks]
