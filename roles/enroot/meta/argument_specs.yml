---
argument_specs:
  main:
    short_description: Install enroot on compute nodes, and wherever pyxis goes
    description: Without packages, nothing is installed.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.enroot
            gpuops_enroot_packages: [{ file: /srv/enroot_amd64.deb }]
    options:
      gpuops_enroot_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) removes our settings.
      gpuops_enroot_packages:
        type: list
        elements: dict
        default: []
        description: The package file of enroot. Give it to all hosts.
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
      gpuops_enroot_imports:
        type: bool
        default: true
        description:
          - Let users import images from registries. This gives two of enroot's helper programs the capabilities that
            the package C(enroot+caps) would.
      gpuops_enroot_root:
        type: path
        default: /var/lib/enroot
        description: Holds each user's containers and cache. It must be on a local disk.
      gpuops_enroot_cache_days:
        type: int
        default: 14
        description: After how many days without a job on the node a user's cache is removed.
      gpuops_enroot_conf:
        type: dict
        default: {}
        description: Further settings for C(enroot.conf).
