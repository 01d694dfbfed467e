---
# Slurm's plugin opens libpmix.so, which only this package has.
pyxis_packages: [libpmix-dev]
