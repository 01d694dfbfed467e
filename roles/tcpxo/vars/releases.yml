---
# Newest first. The tags follow no rule. From RxDM v1.0.18 on there is /health, and fewer flags are needed.
tcpxo_releases:
  - { plugin: v1.0.17, rxdm: v1.0.23, arguments: [--num_hops=2], health_port: 7332 }
  - { plugin: v1.0.16, rxdm: v1.0.23, arguments: [--num_hops=2], health_port: 7332 }
  - { plugin: v1.0.15, rxdm: v1.0.21, arguments: [--num_hops=2], health_port: 7332 }
  - { plugin: v1.0.14, rxdm: v1.0.20, arguments: [--num_hops=2], health_port: 7332 }
  - { plugin: v1.0.13, rxdm: v1.0.19, arguments: [--num_hops=2, --num_nics=8], health_port: 7332 }
  - { plugin: v1.0.12, rxdm: v1.0.18, arguments: [--num_hops=2, --num_nics=8], health_port: 7332 }
  - { plugin: v1.0.11, rxdm: v1.0.17, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.10, rxdm: v1.0.16, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.9-1, rxdm: v1.0.15, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.8-1, rxdm: v1.0.14, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.7, rxdm: v1.0.13_1, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.6, rxdm: v1.0.12, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.5, rxdm: v1.0.11, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
  - { plugin: v1.0.4, rxdm: v1.0.10, arguments: [--num_hops=2, --num_nics=8, --uid=, --alsologtostderr] }
