---
- name: Collect Slurm's state on a timer
  gpuops.slurm.units:
    state: "{{ gpuops.settings.slurm_metrics_state }}"
    units: [gpuops-slurm-metrics.timer]
    outputs: [/var/lib/prometheus/node-exporter/gpuops-slurm.prom]
    files:
      - path: /etc/systemd/system/gpuops-slurm-metrics.service
        content: "{{ lookup('ansible.builtin.file', 'unit.service', rstrip=false) }}"
      - path: /etc/systemd/system/gpuops-slurm-metrics.timer
        content: "{{ lookup('ansible.builtin.template', 'unit.timer.j2') }}"
        restarts: gpuops-slurm-metrics.timer
  when: "'slurm_head' in group_names"
