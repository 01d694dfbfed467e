---
hosts: [gpu]
image: boot
