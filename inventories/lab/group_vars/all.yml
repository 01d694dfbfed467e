---
ansible_user: admin
ansible_ssh_private_key_file: "{{ hostvars.head.inventory_dir }}/../../.lab/id_ed25519"

# Every container sees the host's few CPUs. GPU nodes claim 16, so that jobs can share a node as on real hardware.
gpuops_slurm_conf:
  SlurmdParameters: config_overrides
