---
runs_on: head
needs_groups: true
