"""What Slurm runs before a job, after it, and periodically."""
