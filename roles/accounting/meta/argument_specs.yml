---
argument_specs:
  main:
    short_description: Keep a history of jobs, and declare accounts and limits
    description:
      - slurmdbd runs on the head. Once users or groups are declared here, limits are enforced, and only users with an
        account can submit.
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.accounting
            gpuops_accounting_state: present
    options:
      gpuops_accounting_state:
        type: str
        choices: [present, absent]
        default: absent
        context: { cluster_wide: true }
        description: V(present) switches accounting on. V(absent) leaves the database.
      gpuops_accounting_database:
        type: dict
        context: { cluster_wide: true }
        description: A MariaDB or MySQL elsewhere, instead of one on the head.
        options:
          host:
            type: str
            required: true
            description: The name or address of the database server.
          port:
            type: int
            default: 3306
            description: The port of the database server.
          name:
            type: str
            default: slurm_acct_db
            description: The database.
          user:
            type: str
            default: slurm
            description: The database user, who needs all rights on that database.
      gpuops_accounting_password:
        type: str
        no_log: true
        description: The password of the database user. Set it for the head.
      gpuops_accounting_qos:
        type: list
        elements: dict
        default: []
        context: { cluster_wide: true }
        description: Qualities of service.
        options:
          name:
            type: str
            required: true
            description: The name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description: Only what is declared V(absent) is removed.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall), C(MaxWall),
                C(MaxTRESPerJob), C(MaxTRESPerNode), C(MaxTRESPerUser), C(MaxTRESPerAccount), C(MinTRESPerJob),
                C(MaxJobsPerUser), C(MaxSubmitJobsPerUser), C(MaxJobsPerAccount), C(GrpTRESRunMins),
                C(MaxTRESMinsPerJob), C(UsageFactor) and C(Flags). V(null) clears one; those not named stay.
              - C(Preempt) lists the QOS whose jobs this one may preempt. Those say how, by C(PreemptMode) (V(requeue)
                or V(cancel)), C(GraceTime) and C(PreemptExemptTime). Both times are in seconds.
      gpuops_accounting_accounts:
        type: list
        elements: dict
        default: []
        context: { cluster_wide: true }
        description: Accounts. One that still has members is not removed.
        options:
          name:
            type: str
            required: true
            description: The name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description: Only what is declared V(absent) is removed.
          parent:
            type: str
            description: The parent account.
          groups:
            type: list
            elements: str
            default: []
            description:
              - Groups, as from a directory, whose members are the account's users. The head looks every five minutes.
                If one of the groups is unknown or empty, nobody is removed.
          qos:
            type: list
            elements: str
            description: The QOS that may be used.
          default_qos:
            type: str
            description: The QOS for jobs that do not name one.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
                C(GrpTRESRunMins), C(MaxTRESMinsPerJob), C(MaxJobs), C(MaxSubmitJobs),
                C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one;
                those not named stay.
      gpuops_accounting_users:
        type: list
        elements: dict
        default: []
        context: { cluster_wide: true }
        description: Users. Their limits hold in each of their accounts.
        options:
          name:
            type: str
            required: true
            description: The name.
          state:
            type: str
            choices: [present, absent]
            default: present
            description: Only what is declared V(absent) is removed.
          accounts:
            type: list
            elements: str
            default: []
            description: The user's accounts; the first is the default. With V(absent), those to leave, or else all.
          admin:
            type: str
            choices: [none, operator, administrator]
            description: The user's rights in Slurm.
          qos:
            type: list
            elements: str
            description: The QOS that may be used.
          default_qos:
            type: str
            description: The QOS for jobs that do not name one.
          limits:
            type: dict
            default: {}
            description:
              - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
                C(GrpTRESRunMins), C(MaxTRESMinsPerJob), C(MaxJobs), C(MaxSubmitJobs),
                C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one;
                those not named stay.
