---
# Debian 13 and Slurm 24.11, from the image that the image playbook makes. This is what bin/lab up starts.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../../inventories/lab/hosts.ini
  playbooks:
    create: ../playbooks/create.yml
    converge: ../../playbooks/site.yml
    destroy: ../playbooks/destroy.yml
verifier:
  name: testinfra
scenario:
  converge_sequence: [create, converge]
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
