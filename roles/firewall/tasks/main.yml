---
- name: Load our table
  gpuops.slurm.firewall:
    state: "{{ gpuops.settings.firewall_state }}"
    packages: "{{ gpuops.os.firewall_packages }}"
    rules: "{{ lookup('ansible.builtin.template', 'firewall.nft.j2') }}"
    files:
      - path: /etc/systemd/system/gpuops-firewall.service
        content: "{{ lookup('ansible.builtin.file', 'unit.service', rstrip=false) }}"
  when: gpuops.wanted.firewall or 'firewall' in gpuops.facts.components
