---
- name: Install gpuops and its wheels
  gpuops.slurm.runtime:
    state: "{{ gpuops.settings.runtime_state }}"
    wheels: "{{ ['nvidia_ml_py'] + (['duckdb', 'jinja2', 'markupsafe', 'pyyaml'] if runtime_analyses else []) }}"
    wheel_directory: "{{ gpuops.settings.wheel_directory }}"
    launchers:
      gpuops: "{{ lookup('ansible.builtin.template', 'launcher.j2', template_vars={'module': 'cli'}) }}"
      hook: "{{ lookup('ansible.builtin.template', 'launcher.j2', template_vars={'module': 'hooks.entry'}) }}"
      service: "{{ lookup('ansible.builtin.template', 'launcher.j2', template_vars={'module': 'services'}) }}"
  vars:
    runtime_analyses: "{{ 'slurm_login' in group_names or 'slurm_head' in group_names }}"
