---
argument_specs:
  main:
    short_description: Install NCCL Inspector, and keep its dumps and Flight Recorder's
    description: Without a library, only the dump root is set up, for PyTorch's Flight Recorder.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.nccl_inspector
            gpuops_nccl_inspector_libraries: [{ file: /srv/libnccl-profiler-inspector.so }]
            gpuops_nccl_dump_root: /shared/nccl-dumps
    options:
      gpuops_flight_recorder_state:
        type: str
        choices: [present, absent]
        context: { cluster_wide: true }
        description:
          - Whether jobs get a folder for Flight Recorder's dumps, and a pipe to ask for them. By default they do
            where the job hooks are installed.
      gpuops_nccl_inspector_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) removes the library and PreConf. Dumps stay.
      gpuops_nccl_inspector_libraries:
        type: list
        elements: dict
        default: []
        description:
          - The library, or a deb that holds it; one for each CUDA major version. Jobs get the first unless they
            name another. Give it to all hosts.
        options:
          file:
            type: path
            description: A file on the Ansible machine.
          url:
            type: str
            description: A URL from which the hosts download the file, instead of C(file).
          sha256:
            type: str
            description: The file's SHA-256 checksum. A URL needs one.
          package:
            type: str
            description: A package from the hosts' repositories, instead of a file.
          version:
            type: str
            description: The full version of that package.
      gpuops_nccl_version:
        type: str
        description: Install and hold C(libnccl2) and C(libnccl-dev) at this version, such as V(2.30.4-1+cuda13.0).
      gpuops_nccl_roots:
        type: list
        elements: path
        default: []
        description: Other roots that also get the library and PreConf. Give a shared jail to one host only.
      gpuops_nccl_dump_root:
        type: path
        default: /home/nccl-inspector
        context: { cluster_wide: true }
        description: Where dumps go. It must be shared by the compute and login nodes.
      gpuops_nccl_dump_days:
        type: int
        default: 14
        context: { cluster_wide: true }
        description: How long a job's dumps are kept.
      gpuops_nccl_dump_mb:
        type: int
        default: 200000
        context: { cluster_wide: true }
        description: Their total size. The oldest go from 80% of it, and new jobs run unprofiled from 90%.
      gpuops_nccl_dump_min_free_mb:
        type: int
        default: 1024
        context: { cluster_wide: true }
        description: With less room on the file system, new jobs run unprofiled.
