---
- name: Make the builds that the head does not have yet
  when: spank_plugin_state == 'present' and not spank_plugin_build_here
  run_once: true
  block:
    - name: Build the plugin, once for each kind of host
      gpuops.slurm.spank_build:
        name: "{{ item.name }}"
        sources: "{{ spank_plugin_sources }}"
        slurm: "{{ item.slurm }}"
        packages: "{{ item.packages }}"
        joined: "{{ item.joined or omit }}" # ansible-core 2.18 would turn none into text
      loop: "{{ gpuops_cluster.spank.missing | default([]) }}"
      loop_control: { label: "{{ item.name }}" }
      delegate_to: "{{ item.host }}"
      register: spank_plugin_builds

    - name: Keep other hosts' builds on the head
      gpuops.slurm.spank_build:
        name: "{{ build.item.name }}"
        slurm: "{{ build.item.slurm }}"
        library: "{{ build.library }}"
      loop: "{{ spank_plugin_builds.results | default([]) | selectattr('library') }}"
      loop_control: { loop_var: build, label: "{{ build.item.name }}" }
      delegate_to: "{{ gpuops_cluster.head.host }}"

- name: Build the plugin in the image
  gpuops.slurm.spank_build:
    name: "{{ gpuops.spank_build }}"
    sources: "{{ spank_plugin_sources }}"
    slurm: "{{ gpuops.slurm.headers }}"
    packages: "{{ gpuops.os.compiler_packages }}"
  when: spank_plugin_build_here
  register: spank_plugin_own_build

- name: Install the plugin
  gpuops.slurm.spank_plugin:
    state: "{{ spank_plugin_state }}"
    library: "{{ spank_plugin_own_build.library | default(kept) | default(new) | default(none) }}"
  vars:
    kept: "{{ gpuops_cluster.spank.libraries[gpuops.spank_build] }}"
    new: "{{ (spank_plugin_builds.results | selectattr('item.name', '==', gpuops.spank_build) | first).library }}"
