"""Stand-ins for the hardware and vendor software that the lab cannot have. Nodes see them in /opt/standins."""
