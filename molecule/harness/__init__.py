"""What the scenarios' tests use to drive the lab."""
