---
hosts: [all]
