---
- name: Start with the head, whatever the limit
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true
  any_errors_fatal: true
  block:
    - name: Run munge on the head, with a key generated once
      gpuops.slurm.munge:
        packages: "{{ gpuops_cluster.head.os.munge_packages }}"

    - name: Read the key, and make a credential with it
      gpuops.slurm.munge_key:
      register: munge_head
      no_log: true

- name: Run munge with the head's key, and decode the head's credential
  gpuops.slurm.munge:
    packages: "{{ gpuops.os.munge_packages }}"
    key: "{{ munge_head.key or omit }}"
    credential: "{{ munge_head.credential or omit }}"
  when: inventory_hostname != gpuops_cluster.head.host
