---
- name: Give gpuops bench the site's defaults, and an example
  gpuops.slurm.units:
    state: "{{ gpuops.settings.bench_state }}"
    files:
      - path: /etc/gpuops/bench.json
        content: "{{ lookup('ansible.builtin.template', 'bench.json.j2') }}"
      - path: /usr/local/share/gpuops/bench-h100.yaml
        content: "{{ lookup('ansible.builtin.file', 'bench-h100.yaml', rstrip=false) }}"
  when: "'slurm_login' in group_names or 'slurm_head' in group_names"
