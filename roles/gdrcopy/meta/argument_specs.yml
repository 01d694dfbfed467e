---
argument_specs:
  main:
    short_description: Install GDRCopy on GPU nodes
    description: NVIDIA publishes it only as files, so nothing is installed until you name them.
    examples: |
      - hosts: gpu_nodes
        roles:
          - role: gpuops.slurm.gdrcopy
            gpuops_gdrcopy_packages: [{ file: /srv/gdrdrv-dkms.deb }, { file: /srv/libgdrapi.deb }]
    options:
      gpuops_gdrcopy_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) releases the holds on its packages.
      gpuops_gdrcopy_packages:
        type: list
        elements: dict
        default: []
        description: The package files of C(gdrdrv-dkms) and C(libgdrapi).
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
