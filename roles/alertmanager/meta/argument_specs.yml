---
argument_specs:
  main:
    short_description: Run Alertmanager on the monitoring host
    description: It listens on loopback. It uses the monitoring host's values.
    examples: |
      - hosts: slurm_head
        roles:
          - role: gpuops.slurm.alertmanager
            gpuops_alertmanager_receivers:
              - { name: oncall, webhook_configs: [{ url: "http://10.0.0.9/alerts" }] }
    options:
      gpuops_alertmanager_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the service.
      gpuops_alertmanager_receivers:
        type: list
        elements: dict
        default: []
        no_log: true
        description:
          - Receivers as Alertmanager takes them. The added key C(severities) lists what each gets of V(page), V(warn)
            and V(info); by default the first two.
      gpuops_alertmanager_config:
        type: dict
        default: {}
        no_log: true
        description: Merged into the top level of C(alertmanager.yml), as for C(global) or C(route).
