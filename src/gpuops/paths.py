"""Where gpuops keeps things on a node."""

from pathlib import Path

CONFIGURATION = Path("/etc/gpuops")
RUNTIME = Path("/run/gpuops")  # gone after a reboot, as the faults and jobs that it describes are
STATE = Path("/var/lib/gpuops")
METRICS = Path("/var/lib/prometheus/node-exporter")  # the node exporter serves the *.prom files here
LOGS = Path("/var/log/gpuops")
