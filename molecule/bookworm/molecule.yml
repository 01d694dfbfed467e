---
# Bare Debian 12 machines and Slurm 22.05: proves the install, the oldest release, and names that all differ.
prerun: false
ansible:
  env:
    ANSIBLE_CALLBACK_PLUGINS: ${MOLECULE_SCENARIO_DIRECTORY}/../harness/callbacks
    LAB_RECORD: ${MOLECULE_EPHEMERAL_DIRECTORY}/runs.jsonl
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.yml
        - --diff
  playbooks:
    create: ../playbooks/create.yml
    converge: ../../playbooks/site.yml
    destroy: ../playbooks/destroy.yml
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, check, converge, idempotence, verify, destroy]
