---
argument_specs:
  main:
    short_description: Take users from an LDAP directory
    description:
      - SSSD reads users, groups and SSH keys over TLS. Only the members of the named groups can log in, and each gets a
        home directory at the first login. Local users are not affected.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.sssd
            gpuops_sssd_state: present
            gpuops_sssd_urls: ["ldaps://ldap.example.org"]
            gpuops_sssd_search_base: dc=example,dc=org
            gpuops_sssd_login_groups: [cluster-users]
    options:
      gpuops_sssd_state:
        type: str
        choices: [present, absent]
        default: absent
        context: { cluster_wide: true }
        description: V(present) joins the directory. V(absent) leaves it, and keeps the home directories.
      gpuops_sssd_urls:
        type: list
        elements: str
        default: []
        description: The directory's servers. With C(ldap://), StartTLS is required.
      gpuops_sssd_search_base:
        type: str
        description: The entry under which users and groups are found.
      gpuops_sssd_login_groups:
        type: list
        elements: str
        default: []
        description: The directory's groups whose members may log in. At least one is required.
      gpuops_sssd_ca_file:
        type: str
        description:
          - A PEM file on the Ansible machine, with the authority that signed the servers' certificates. By default the
            host's own authorities are trusted.
      gpuops_sssd_bind_dn:
        type: str
        description: Who reads the directory. By default it is read anonymously.
      gpuops_sssd_bind_password:
        type: str
        no_log: true
        description: The password of C(gpuops_sssd_bind_dn).
      gpuops_sssd_schema:
        type: str
        choices: [rfc2307, rfc2307bis, ad, ipa]
        default: rfc2307
        description: With V(rfc2307) a group lists its members by name, and with the others by their entries.
      gpuops_sssd_settings:
        type: dict
        default: {}
        description: Further settings for the domain's section of C(sssd.conf), such as C(ldap_user_ssh_public_key).
