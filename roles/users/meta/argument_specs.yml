---
argument_specs:
  main:
    short_description: Create local users
    description: For clusters without a directory service. Users that are not listed are left alone.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.users
            gpuops_users: [{ name: user1, uid: 2001 }]
    options:
      gpuops_users:
        type: list
        elements: dict
        default: []
        context: { cluster_wide: true }
        description: The users.
        options:
          name:
            type: str
            required: true
            description: The name.
          uid:
            type: int
            description: The same on every host, 1000 or more.
          gid:
            type: int
            description: The primary group. By default the uid, with a group of the user's name.
          groups:
            type: list
            elements: str
            default: []
            description: Further groups, which must exist.
          shell:
            type: str
            default: /bin/bash
            description: The login shell.
          ssh_keys:
            type: list
            elements: str
            default: []
            description: Public keys. Those that the user has added stay.
          state:
            type: str
            choices: [present, absent]
            default: present
            description: V(absent) removes the user and these keys, and leaves their files.
