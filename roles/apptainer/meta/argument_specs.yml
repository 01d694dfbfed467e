---
argument_specs:
  main:
    short_description: Install Apptainer on compute and login hosts
    description: None of the supported distributions has a package, so nothing is installed until you name one.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.apptainer
            gpuops_apptainer_packages: [{ file: /srv/apptainer_1.4.5_amd64.deb }]
    options:
      gpuops_apptainer_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) releases the holds on its packages.
      gpuops_apptainer_packages:
        type: list
        elements: dict
        default: []
        description: The package file of Apptainer. Debian 13 needs the one that upstream marks C(trixie+).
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
