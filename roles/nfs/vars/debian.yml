---
nfs_packages: [nfs-common]
nfs_server_packages: [nfs-kernel-server]
