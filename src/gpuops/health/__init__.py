"""Is this node fit for a job? The checks, and the readers of saved logs."""
