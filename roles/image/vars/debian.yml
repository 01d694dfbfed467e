---
image_packages: [gpg]
