---
- name: Say where Prometheus is, and hand out job records
  gpuops.slurm.units:
    state: "{{ gpuops.settings.job_reports_state }}"
    units: "{{ ['gpuops-records.socket'] if 'slurm_compute' in group_names else [] }}"
    files:
      - path: /etc/gpuops/reports.json
        content: "{{ lookup('ansible.builtin.template', 'reports.json.j2') }}"
      - path: /etc/systemd/system/gpuops-records@.service
        content: "{{ lookup('ansible.builtin.file', 'records.service', rstrip=false) }}"
      - path: /etc/systemd/system/gpuops-records.socket
        content: "{{ lookup('ansible.builtin.template', 'records.socket.j2') }}"
        restarts: "{{ 'gpuops-records.socket' if 'slurm_compute' in group_names else none }}"
  when: group_names | intersect(['slurm_head', 'slurm_compute', 'slurm_login']) != []
