"""200 short jobs at once, with MPS, statistics and cancellations, must leave nothing behind. Needs `bin/lab up`."""

from __future__ import annotations

import time

from lab.layout import CHECKOUT

from .timing import run

SUBMIT = r"""
mkdir -p soak && cd soak && rm -f ./* && comments=(none mps dcgmstats) && RANDOM=1
for n in $(seq 200); do
  job=$(sbatch --parsable --gres=gpu:1 --comment=${comments[n % 3]} --wrap 'cuda-app 0.3')
  if ((n % 10 == 0)); then scancel $job; fi
done
while [ -n "$(squeue -h)" ]; do
  # At any stage: in its prolog, running, or ending.
  if ((RANDOM % 3 == 0)); then squeue -h -t running,configuring -o %A | tail -n 1 | xargs -r scancel; fi
  sleep 1
done
echo "$(grep -l '"gpus": \["GPU' slurm-* | wc -l) jobs ran, $(grep -l '"mps": {' slurm-* | wc -l) of them with MPS;" \
  "$(ls dcgm-* | wc -l) reports were written"
"""
LEFTOVERS = """
sinfo --noheader --list-reasons; pgrep -af '[m]ps-control'; systemctl list-units --all --no-legend 'gpuops-mps-*'
dcgmi group -l | grep gpuops; grep -o 'gpuops-[0-9]*' /run/standins/dcgm.json
find /run/gpuops/jobs /run/gpuops/mps -mindepth 1; grep -L '^0' /run/standins/driver/*/compute_mode; true
"""


def main() -> bool:
    lab = (str(CHECKOUT / "bin/lab"), "exec")
    start = time.monotonic()
    print(run([*lab, "-u", "user1", "head", "bash", "-c", SUBMIT]).strip(), f"in {time.monotonic() - start:.0f} s")
    left = "".join(run([*lab, node, "bash", "-c", LEFTOVERS]) for node in ("gpu01", "gpu02"))
    print(f"Left behind:\n{left}" if left else "Nothing was left behind.")
    return not left
