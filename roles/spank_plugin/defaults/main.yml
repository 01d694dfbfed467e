---
# The image playbook has no head to keep builds.
spank_plugin_build_here: false
