---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_nvidia_repository_state: "present"
gpuops_nvidia_repository_url: "https://developer.download.nvidia.com/compute/cuda/repos/{distribution}/{architecture}"
# gpuops_nvidia_repository_key_url:
# gpuops_nvidia_repository_fingerprint:
