---
# Four GPU nodes on a fabric that ibsim simulates.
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
  test_sequence: [destroy, create, converge, verify, destroy]
