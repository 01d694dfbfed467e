---
argument_specs:
  main:
    short_description: Run NVIDIA's DCGM exporter on GPU nodes
    description:
      - It answers the cluster's hosts on port 9400 of the cluster address, and uses the node's one host engine.
    examples: |
      - hosts: gpu_nodes
        vars:
          gpuops_firewall_allow: [10.0.0.5]
        roles:
          - role: gpuops.slurm.dcgm_exporter
            gpuops_dcgm_exporter_counters: /srv/counters.csv
    options:
      gpuops_dcgm_exporter_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the service.
      gpuops_dcgm_exporter_method:
        type: str
        choices: [container, package]
        default: container
        description: Whether it comes as an image, or from NVIDIA's repository.
      gpuops_dcgm_exporter_version:
        type: str
        description:
          - DCGM's version and the exporter's, such as V(4.5.3-4.8.2). By default the one built for the node's DCGM.
      gpuops_dcgm_exporter_image:
        type: str
        default: nvcr.io/nvidia/k8s/dcgm-exporter:{version}-{variant}
        description:
          - The image, or a mirror of it. V({version}) is filled in, and V({variant}) becomes V(distroless), or
            V(ubuntu22.04) before exporter 4.8.2.
      gpuops_dcgm_exporter_counters:
        type: path
        description: A counters file on the Ansible machine, whose rows are added to ours.
