"""Names the rank that a hung job waits for. docs/why.md describes the rules."""
