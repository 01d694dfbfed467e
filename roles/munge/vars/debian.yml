---
munge_packages: [munge]
