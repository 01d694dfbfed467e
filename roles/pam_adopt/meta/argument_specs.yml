---
argument_specs:
  main:
    short_description: Let people log in to compute nodes only where they have a job
    description: An SSH session then belongs to the job. The head and login nodes are left alone.
    examples: |
      - hosts: slurm_compute
        roles:
          - role: gpuops.slurm.pam_adopt
            gpuops_pam_adopt_state: present
    options:
      gpuops_pam_adopt_state:
        type: str
        choices: [present, absent]
        context: { cluster_wide: true }
        description: By default V(present) where we manage Slurm, and users come from C(gpuops_users) or SSSD.
      gpuops_pam_admins:
        type: list
        elements: str
        default: []
        context: { cluster_wide: true }
        description: Users who can always log in, besides root and the users as whom Ansible logs in.
      gpuops_pam_admin_groups:
        type: list
        elements: str
        default: [sudo, admin, wheel, google-sudoers]
        context: { cluster_wide: true }
        description: Groups whose members can always log in.
