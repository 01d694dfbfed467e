---
lmod_packages: [lmod]
