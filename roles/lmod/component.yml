---
image: install
traces: [/etc/profile.d/gpuops-lmod.sh]
files:
  - { path: /etc/profile.d/gpuops-lmod.sh, template: profile.sh.j2 }
options:
  unless: [/etc/profile.d/modules.sh, "/etc/profile.d/z*lmod*.sh"]
