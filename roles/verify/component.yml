---
needs_groups: true
