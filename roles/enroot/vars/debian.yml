---
enroot_packages: [libcap2-bin]
enroot_also_mirror: [bsdmainutils, curl, gawk, jq, parallel, passwd, squashfs-tools, zstd]
