"""The lab: containers that stand in for a cluster's machines."""
