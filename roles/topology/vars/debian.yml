---
topology_packages: [infiniband-diags]
topology_lldp_packages: [lldpd]
