---
argument_specs:
  main:
    short_description: Install pyxis and PMIx on every host
    description: Without packages, nothing is installed.
    examples: |
      - hosts: all
        vars:
          gpuops_enroot_packages: [{ file: /srv/enroot_amd64.deb }]
        roles:
          - role: gpuops.slurm.pyxis
            gpuops_pyxis_packages: [{ file: /srv/nvslurm-plugin-pyxis_amd64.deb }]
    options:
      gpuops_pyxis_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) takes it out of Slurm.
      gpuops_pyxis_packages:
        type: list
        elements: dict
        default: []
        description: The package file of pyxis, built for your Slurm release. Give it to all hosts.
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
