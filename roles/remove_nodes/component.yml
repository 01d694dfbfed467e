---
hosts: [head]
needs_groups: true
