---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_cluster_name: "cluster"
gpuops_slurm_conf: {}
gpuops_slurm_conf_lines: []
gpuops_cgroup_conf: {}
gpuops_gres_conf_lines: []
gpuops_slurm_partitions: {"main": {}}
gpuops_slurm_features: {}
gpuops_slurm_allow_job_loss: false
