---
argument_specs:
  main:
    short_description: Set up gpuops bench on login nodes
    description: A configuration's own values go before these defaults.
    examples: |
      - hosts: login_nodes
        roles:
          - role: gpuops.slurm.bench
            gpuops_bench_partition: main
    options:
      gpuops_bench_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) removes the defaults and the example. The command is a part of C(gpuops).
      gpuops_bench_partition:
        type: str
        description: The default for a configuration without C(slurm.partition).
      gpuops_bench_account:
        type: str
        description: The default for a configuration without C(slurm.account).
      gpuops_bench_image:
        type: str
        description: The default for a configuration without C(environment.container_image).
      gpuops_bench_mounts:
        type: list
        elements: str
        default: []
        description: The default for a configuration without C(environment.container_mount); each is V(SOURCE:TARGET).
