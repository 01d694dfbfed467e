---
runs_on: monitoring
needs_groups: true
