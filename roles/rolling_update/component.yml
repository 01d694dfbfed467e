---
hosts: [compute]
needs_groups: true
