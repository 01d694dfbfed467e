---
enroot_packages: [libcap2-bin]
