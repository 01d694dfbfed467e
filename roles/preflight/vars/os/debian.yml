---
# Slurm's and NVIDIA's package names on Debian and Ubuntu. Each other role has its own in vars/debian.yml.
preflight_os:
  slurm:
    distribution:
      base: slurm-wlm-basic-plugins
      client: slurm-client
      slurmctld: slurmctld
      slurmd: slurmd
      sackd: sackd
      slurmdbd: slurmdbd
      pam: libpam-slurm-adopt
      headers: libslurm-dev
    slurm-smd:
      base: slurm-smd
      client: slurm-smd-client
      slurmctld: slurm-smd-slurmctld
      slurmd: slurm-smd-slurmd
      sackd: slurm-smd-sackd
      slurmdbd: slurm-smd-slurmdbd
      pam: slurm-smd-libpam-slurm-adopt
      headers: slurm-smd-dev
  nvidia:
    # The distributions that NVIDIA's older key signs, and the one that its newer key does.
    keys:
      - file: 3bf863cc.pub
        fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC
        signs: [debian12, ubuntu2204, ubuntu2404]
      - file: 8793F200.pub
        fingerprint: 02182E60104FCDC26EAE1B8597A5D4CB8793F200
        signs: [debian13]
    # The oldest driver branch in the repository, by architecture.
    first_branch: {}
    # From this branch on, the driver's package names do not end in it.
    plain_names_from: 580
    # Where DCGM and the container toolkit come from if the distribution's own repository lacks the version.
    nearest: []
    open_driver: "nvidia-open{suffix}"
    proprietary_driver: "cuda-drivers{suffix}"
    subnet_manager: [nvlsm, libibumad3, infiniband-diags]
    exporter: datacenter-gpu-manager-exporter
    dcgm:
      "3": [datacenter-gpu-manager]
      "4": [datacenter-gpu-manager-4-core, "datacenter-gpu-manager-4-cuda{cuda}", datacenter-gpu-manager-4-proprietary]
  # The supported releases, each with what differs from the above.
  releases:
    debian 12:
      python: "3.11"
      sackd: false
      nvidia: { first_branch: { x86_64: 545, aarch64: 590 }, nearest: [ubuntu2204] }
    debian 13:
      python: "3.13"
      sackd: true
      nvidia: { first_branch: { x86_64: 590, aarch64: 595 }, nearest: [debian12, ubuntu2404] }
    ubuntu 22.04: { python: "3.10", sackd: false, nvidia: { plain_names_from: 590 } }
    ubuntu 24.04: { python: "3.12", sackd: true, nvidia: { plain_names_from: 590 } }
