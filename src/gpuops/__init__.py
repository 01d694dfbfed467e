"""The job-time half of gpuops.slurm. It never imports Ansible."""

__version__ = "0.1.0"
