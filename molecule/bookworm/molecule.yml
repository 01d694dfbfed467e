---
# Bare Debian 12 machines and Slurm 22.05: proves the install, the oldest release, and names that all differ.
# bin/test installs the tarball, with nothing but the oldest ansible-core, into LAB_CONTROLLER.
prerun: false
ansible:
  env:
    PATH: ${LAB_CONTROLLER}/bin:${PATH}
    ANSIBLE_COLLECTIONS_PATH: ${LAB_CONTROLLER}
    ANSIBLE_CALLBACK_PLUGINS: ${MOLECULE_SCENARIO_DIRECTORY}/../harness/callbacks
    LAB_RECORD: ${MOLECULE_EPHEMERAL_DIRECTORY}/runs.jsonl
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.yml
        - --diff
  playbooks:
    create: ../playbooks/create.yml
    converge: ../playbooks/installed.yml
    destroy: ../playbooks/destroy.yml
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, check, converge, idempotence, verify, destroy]
