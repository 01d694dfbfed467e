---
argument_specs:
  main:
    short_description: Give users the C(module) command
    description: A host that has Environment Modules, or an Lmod of its own, keeps that.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.lmod
            gpuops_lmod_paths: [/shared/modulefiles]
    options:
      gpuops_lmod_state:
        type: str
        choices: [present, absent]
        description:
          - By default V(present) where we manage Slurm. V(absent) takes O(gpuops_lmod_paths) out, and leaves the
            package.
      gpuops_lmod_paths:
        type: list
        elements: path
        default: []
        description: Directories of module files to add to C(MODULEPATH), usually on a shared file system.
