---
- name: Install gpuops and its wheels
  gpuops.slurm.runtime:
    state: "{{ gpuops.settings.runtime_state }}"
    wheels: [nvidia_ml_py]
    wheel_directory: "{{ gpuops.settings.wheel_directory }}"
    launchers:
      gpuops: "{{ lookup('ansible.builtin.template', 'launcher.j2', template_vars={'module': 'cli'}) }}"
      hook: "{{ lookup('ansible.builtin.template', 'launcher.j2', template_vars={'module': 'hooks.entry'}) }}"
