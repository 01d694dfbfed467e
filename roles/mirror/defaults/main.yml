---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_mirror_directory: "mirror"
gpuops_mirror_os: "debian 13"
gpuops_mirror_architecture: "x86_64"
