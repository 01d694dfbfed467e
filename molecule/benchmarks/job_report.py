"""gpuops job on a profiled job of eight processes, one of them on a throttled GPU. Needs `bin/lab up`."""

from __future__ import annotations

from lab.layout import CHECKOUT

from .timing import judge, medians, run

LAB = str(CHECKOUT / "bin/lab")
AS_USER = (LAB, "exec", "-u", "user1", "head")
SUBMIT = "sbatch --wait --parsable --nodelist=gpu02 --gres=gpu:8 --nccl-inspector"


def main() -> bool:
    run([LAB, "fault", "gpu02", "throttle", "3"])
    try:
        job = run([*AS_USER, *SUBMIT.split(), "--wrap=srun nccl-app --children 8"]).strip()
        report = [*AS_USER, "gpuops", "job", job]
        print(run(report))
        seconds = medians({"gpuops job": report, "true": [*AS_USER, "true"]}, rounds=5)
    finally:
        run([LAB, "fault", "gpu02", "clear"])
    return judge("gpuops job, less the way into the lab, in seconds", seconds["gpuops job"] - seconds["true"], 2)
