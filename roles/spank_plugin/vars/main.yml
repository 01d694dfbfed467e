---
spank_plugin_state: "{{ 'absent' if 'spank_plugin' in gpuops_cluster.removed_after_slurm | default([]) else 'present' }}"
spank_plugin_paths: "{{ query('ansible.builtin.fileglob', role_path ~ '/files/*') }}"
spank_plugin_sources: >-
  {{ dict(spank_plugin_paths | map('basename') | zip(query('ansible.builtin.file', *spank_plugin_paths))) }}
# The image playbook makes no plan, and has no head to keep builds.
spank_plugin_build_here: "{{ gpuops_cluster.spank is not defined }}"
