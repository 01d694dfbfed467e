---
lab_virtual: true
ansible_timeout: 60

gpuops_nfs_shares:
  - { path: /home, hide_local: true }
gpuops_users:
  - { name: user3, uid: 2003, ssh_keys: ["{{ lookup('ansible.builtin.file', built ~ '/../id_ed25519.pub') }}"] }

# Emulation is ten times slower, and monitoring alone would take all the time there is.
gpuops_hooks_interval: 60
gpuops_hooks_deadline_seconds: 45
gpuops_alertmanager_state: absent
gpuops_container_engine_state: absent
gpuops_dcgm_exporter_state: absent
gpuops_enroot_state: absent
gpuops_grafana_state: absent
gpuops_node_exporter_state: absent
gpuops_prometheus_state: absent
gpuops_pyxis_state: absent
gpuops_slurm_metrics_state: absent
