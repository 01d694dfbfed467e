---
argument_specs:
  main:
    short_description: Keep a history of jobs, and declare accounts and limits
    description:
      - slurmdbd runs on the head. Once users are declared here, limits are enforced, and only users with an account can
        submit.
    options:
      gpuops_accounting_state:
        type: str
        choices: [present, absent]
        default: absent
        description:
          - V(present) switches accounting on. V(absent) leaves the database. Cluster-wide.
      gpuops_accounting_database:
        type: dict
        description:
          - A MariaDB or MySQL elsewhere, instead of one on the head. Cluster-wide.
        options:
          host:
            type: str
            required: true
            description:
              - Its name or address.
          port:
            type: int
            default: 3306
            description:
              - Its port.
          name:
            type: str
            default: slurm_acct_db
            description:
              - The database.
          user:
            type: str
            default: slurm
            description:
              - Who has all rights on it.
      gpuops_accounting_password:
        type: str
        no_log: true
        description:
          - That user's password. The head needs it.
      gpuops_accounting_qos:
        type: list
        elements: dict
        default: []
        description:
          - Qualities of service. Cluster-wide.
        options:
          name:
            type: str
            required: true
            description:
              - Its name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description:
              - Only what is declared V(absent) is removed.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall), C(MaxWall),
                C(MaxTRESPerJob), C(MaxTRESPerNode), C(MaxTRESPerUser), C(MaxTRESPerAccount), C(MinTRESPerJob),
                C(MaxJobsPerUser), C(MaxSubmitJobsPerUser) and C(MaxJobsPerAccount).
      gpuops_accounting_accounts:
        type: list
        elements: dict
        default: []
        description:
          - Accounts. One that still has members is not removed. Cluster-wide.
        options:
          name:
            type: str
            required: true
            description:
              - Its name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description:
              - Only what is declared V(absent) is removed.
          parent:
            type: str
            description:
              - The account above it.
          qos:
            type: list
            elements: str
            description:
              - The QOS that may be used.
          default_qos:
            type: str
            description:
              - The one for jobs that name none.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
                C(MaxJobs), C(MaxSubmitJobs), C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one;
                those not named stay.
      gpuops_accounting_users:
        type: list
        elements: dict
        default: []
        description:
          - Users. Their limits hold in each of their accounts. Cluster-wide.
        options:
          name:
            type: str
            required: true
            description:
              - Its name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description:
              - Only what is declared V(absent) is removed.
          accounts:
            type: list
            elements: str
            default: []
            description:
              - The user's accounts; the first is the default. With V(absent), those to leave, or else all.
          admin:
            type: str
            choices: [none, operator, administrator]
            description:
              - The user's rights in Slurm.
          qos:
            type: list
            elements: str
            description:
              - The QOS that may be used.
          default_qos:
            type: str
            description:
              - The one for jobs that name none.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
                C(MaxJobs), C(MaxSubmitJobs), C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one;
                those not named stay.
