---
# Emulated machines with Debian's own kernel, for what containers cannot show: NFS and cgroup v2.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
  playbooks:
    create: ../playbooks/create.yml
    converge: ../../playbooks/site.yml
    destroy: ../playbooks/destroy.yml
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
