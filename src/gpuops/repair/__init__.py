"""Notices a fault at once, repairs the node, and tests it while it is idle. docs/repair.md describes it."""
