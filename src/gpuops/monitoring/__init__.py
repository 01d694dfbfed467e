"""What gpuops adds to the exporters, and the services that systemd starts for it."""
