---
namespace: gpuops
name: slurm
version: 0.1.0
readme: README.md
authors:
  - The gpuops.slurm maintainers
description: Configures Slurm GPU clusters from a short inventory
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, slurm, gpu, hpc]
repository: ""
# The build does not read .gitignore.
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*.egg-info"
  - "*/__pycache__"
  - bin
  - build
  - dashboards
  - dist
  - inventories/lab
  - molecule
  - requirements-dev.txt
  - tests
