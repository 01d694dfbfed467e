---
argument_specs:
  main:
    short_description: Install pyxis and PMIx on every host
    description:
      - Without packages, nothing is installed.
    options:
      gpuops_pyxis_state:
        type: str
        choices: [present, absent]
        default: present
        description:
          - V(absent) takes it out of Slurm. Cluster-wide.
      gpuops_pyxis_packages:
        type: list
        elements: dict
        default: []
        description:
          - The deb of pyxis, built for your Slurm release. Give it to all hosts.
        options:
          file:
            type: path
            description:
              - A file on the controller.
          url:
            type: str
            description:
              - Or an address from which hosts download it.
          sha256:
            type: str
            description:
              - Its checksum, which a URL needs.
          package:
            type: str
            description:
              - Or a package that apt knows.
          version:
            type: str
            description:
              - The package's whole version.
