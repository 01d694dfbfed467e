"""NCCL Inspector: where its dumps are, what they say, and why there may be none."""
