---
# Bare Debian 13 machines, which the tests converge in the ways that users install the collection.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.ini
  playbooks:
    create: ../playbooks/create.yml
    destroy: ../playbooks/destroy.yml
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, verify, destroy]
