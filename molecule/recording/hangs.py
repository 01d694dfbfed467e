"""The live path of gpuops nccl hang, on real PyTorch jobs whose four ranks share one GPU. Slurm is left out.

    python -m recording.hangs LAYOUT-FAULT-RANK...

A FAULT is none, host, gpu, stop or skip. It needs the package gpuops, with py-spy's wheel unpacked beside it.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

RANKS, FAULTY_STEP, ASKS, WAIT_SECONDS = 4, 12, 20, 25
CAUSES = {"host": "host", "stop": "host", "gpu": "gpu", "skip": "skipped"}


def load_batch() -> None:
    time.sleep(3600)


def train(layout: str, fault: str, culprit: str, scratch: str, rank: str, steps: str) -> None:
    import torch
    import torch.distributed as dist

    from .layouts import LAYOUTS

    torch.set_default_device("cuda:0")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    dist.init_process_group("nccl", f"file://{scratch}/store", rank=int(rank), world_size=RANKS)
    step, loss, ending = LAYOUTS[layout](lambda: None), 0.0, torch.zeros(7)
    for number in range(int(steps)):
        acts = fault if (number, rank) == (FAULTY_STEP, culprit) else ""
        Path(scratch, "faulty").touch() if number == FAULTY_STEP else None
        if acts == "host":
            load_batch()
        elif acts == "stop":
            os.kill(os.getpid(), signal.SIGSTOP)
        elif acts == "gpu":
            torch.cuda._sleep(10**12)
        loss = step().item()
        if acts != "skip":
            dist.all_reduce(ending.fill_(Path(scratch, "enough").exists()))
            if ending[0].item():
                break
    Path(scratch, f"result{rank}").write_text(f"{number + 1} {loss!r}")
    dist.destroy_process_group()


def start(name: str, scratch: Path, steps: int) -> list[subprocess.Popen[bytes]]:
    from .record import SHARING

    (scratch / "0").mkdir()
    shared = {**os.environ, **SHARING, "TORCH_NCCL_ENABLE_TIMING": str(int("-gpu-" in name))}
    shared["TORCH_NCCL_DEBUG_INFO_PIPE_FILE"] = f"/dev/shm/gpuops-1.0-{os.urandom(4).hex()}-"
    return [
        subprocess.Popen(
            [sys.executable, "-m", __spec__.name, "--rank", *name.split("-"), str(scratch), str(rank), str(steps)],
            env={
                **shared,
                "NCCL_HOSTID": f"host{rank}",
                "TORCH_NCCL_DEBUG_INFO_TEMP_FILE": f"{scratch}/0/vm.task{rank}.rank_",
            },
            stderr=(scratch / f"rank{rank}.stderr").open("w"),
        )
        for rank in range(RANKS)
    ]


def ask(ranks: list[subprocess.Popen[bytes]]) -> tuple[dict[str, Any], float]:
    from gpuops.jobs.nodes import Answers
    from gpuops.nccl.flight import asking
    from gpuops.nccl.hang import live, looking

    def one_node(question: str) -> Answers:
        with mock.patch.object(
            asking, "processes_of", return_value={(os.getuid(), os.getgid()): [(its.pid, os.getpid()) for its in ranks]}
        ):
            seen = looking.look(0, 1, with_stacks=question == "stacks")
        print(f"  {question}: RAS knows {len(seen['ras'])} communicators") if not seen["ras"] else None
        return Answers([{**json.loads(json.dumps(seen)), "hostname": "vm"}], {})

    began = time.monotonic()
    return live.judge(one_node, list), time.monotonic() - began


def memory_use() -> str:
    query = ["nvidia-smi", "--query-gpu=utilization.gpu,utilization.memory", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).strip()


def try_job(name: str, steps: int = 10**6) -> list[str]:
    """Returns each rank's steps and last loss, for a healthy job."""
    _, fault, culprit = name.split("-")
    with tempfile.TemporaryDirectory() as directory:
        ranks = start(name, scratch := Path(directory), steps)
        try:
            while not (scratch / "faulty").exists():
                if any(rank.poll() for rank in ranks):
                    sys.exit("".join(path.read_text()[-1500:] for path in scratch.glob("*.stderr")))
                time.sleep(0.2)
            if fault != "none":
                time.sleep(WAIT_SECONDS)
                use, (answer, seconds) = memory_use(), ask(ranks)
                named = [(its["rank"], its["cause"]) for its in answer["culprits"]]
                result = "right" if named == [(int(culprit), CAUSES[fault])] else answer
                print(f"{name}: {result} in {seconds:.1f} s; GPU and memory use {use}")
                print(" ", *answer["verdict"], *(its["stack"][:2] for its in answer["culprits"]), flush=True)
                return []
            if steps == 10**6:
                print(
                    f"{name}: GPU and memory use {memory_use()};",
                    *(ask(ranks)[0]["conclusion"] for _ in range(ASKS)),
                    flush=True,
                )
                (scratch / "enough").touch()
            for rank in ranks:
                rank.wait()
            return [path.read_text() for path in sorted(scratch.glob("result*"))]
        finally:
            for rank in ranks:
                rank.kill()
                rank.wait()


def main(*names: str) -> None:
    for name in names:
        if asked := try_job(name):
            alone = try_job(name, int(asked[0].split()[0]))
            print(
                f"{name}: asked {ASKS} times {asked}, and never asked {'the same' if alone == asked else alone}",
                flush=True,
            )


if __name__ == "__main__":
    train(*sys.argv[2:]) if sys.argv[1] == "--rank" else main(*sys.argv[1:])
