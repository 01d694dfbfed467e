"""A variable given with -e replaces the lab's own, so tests add to these."""

import yaml

from lab.layout import INVENTORY

SLURM_CONF = yaml.safe_load(INVENTORY.with_name("group_vars").joinpath("all.yml").read_text())["gpuops_slurm_conf"]
