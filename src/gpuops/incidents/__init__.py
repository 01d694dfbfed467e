"""Faults of the hardware: their record on the node, and what becomes of the jobs that they hit."""
