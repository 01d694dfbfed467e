---
spank_plugin_state: "{{ 'present' if gpuops.wanted.spank_plugin else 'absent' }}"
spank_plugin_paths: "{{ query('ansible.builtin.fileglob', role_path ~ '/files/*') }}"
spank_plugin_sources: >-
  {{ dict(spank_plugin_paths | map('basename') | zip(query('ansible.builtin.file', *spank_plugin_paths))) }}
# An image has no head to keep builds.
spank_plugin_build_here: "{{ gpuops_cluster.image }}"
