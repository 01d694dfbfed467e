"""gpuops job: everything known about one job."""
