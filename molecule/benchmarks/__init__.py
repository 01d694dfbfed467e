"""Speed, measured as ratios between whole processes in one run."""
