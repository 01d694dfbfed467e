---
- name: Build the SPANK plugin, once for each kind of host
  gpuops.slurm._component: { name: spank_plugin, step: build }
  become: true
  delegate_to: "{{ item | default(inventory_hostname) }}"
  run_once: "{{ preflight_role is not defined }}"
  loop: "{{ query('gpuops.slurm.planned', 'spank_builders') | first }}"
  register: spank_plugin_builds

- name: Keep other hosts' builds on the head
  gpuops.slurm._component: { name: spank_plugin, step: keep }
  when: spank_plugin_builds is not skipped
  become: true
  delegate_to: "{{ lookup('gpuops.slurm.planned', 'head') }}"
  run_once: "{{ preflight_role is not defined }}"

- name: Install the SPANK plugin
  gpuops.slurm._component: { name: spank_plugin }
  become: true
