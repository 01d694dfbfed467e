---
hosts: [all]
traces: [/etc/gpuops/firewall.nft]
files:
  - { path: /etc/systemd/system/gpuops-firewall.service, file: unit.service }
