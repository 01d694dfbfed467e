---
argument_specs:
  main:
    short_description: Run Grafana on the monitoring host
    description: It speaks HTTPS on port 3000 of every address. It uses the monitoring host's values.
    examples: |
      - hosts: slurm_head
        roles:
          - gpuops.slurm.grafana
    options:
      gpuops_grafana_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) stops the service. Its database and password stay.
      gpuops_grafana_version:
        type: str
        description: The version to have, or its beginning. A host with none otherwise gets the latest 12.3.
      gpuops_grafana_repository_url:
        type: str
        default: https://apt.grafana.com
        description: Grafana's apt repository, or a mirror with the suite C(stable) and the key as C(gpg.key).
      gpuops_grafana_repository_fingerprint:
        type: str
        default: B53AE77BADB630A683046005963FA27710458545
        description: The fingerprint that this key must have.
      gpuops_grafana_settings:
        type: dict
        default: {}
        no_log: true
        description: Settings of C(grafana.ini) by section, as for a certificate or a single sign-on.
