---
argument_specs:
  main:
    short_description: Give GPU nodes NVIDIA's apt repository, or a mirror
    description: The driver, DCGM and the container toolkit come from it.
    examples: |
      - hosts: gpu_nodes
        roles:
          - gpuops.slurm.nvidia_repository
    options:
      gpuops_nvidia_repository_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) removes it; use that where apt has these packages by other means.
      gpuops_nvidia_repository_url:
        type: str
        default: https://developer.download.nvidia.com/compute/cuda/repos/{distribution}/{architecture}
        description: C({distribution}) becomes such as V(debian13), and C({architecture}) V(x86_64) or V(sbsa).
      gpuops_nvidia_repository_key_url:
        type: str
        description: By default NVIDIA's key file in the repository. It takes the same placeholders.
      gpuops_nvidia_repository_fingerprint:
        type: str
        description: For a mirror that is signed anew. Separate several by commas. By default that of NVIDIA's key.
