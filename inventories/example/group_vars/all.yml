---
# No variable is required. docs/variables.md lists them all.

# Choose it before the first run: Slurm keeps its state under this name.
gpuops_cluster_name: cluster

# How far a node may go to repair itself once it is empty: off, reset or reboot. See docs/repair.md.
gpuops_repair: reboot

# gpuops_slurm_conf:
#   MaxArraySize: 10001

# gpuops_slurm_partitions:
#   main:
#     MaxTime: "7-00:00:00"
#   debug:
#     groups: [debug_nodes]
#     MaxTime: "01:00:00"
