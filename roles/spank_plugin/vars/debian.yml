---
spank_plugin_packages: [gcc, libc6-dev]
