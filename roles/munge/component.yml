---
only_if: managed
needs_groups: true
