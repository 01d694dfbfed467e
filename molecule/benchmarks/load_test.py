"""The load test and the listener to NVML's events, on a real GPU. It changes no setting."""

from __future__ import annotations

import os
import signal
import time

import pynvml

from gpuops.findings import Gpu
from gpuops.health import device, load, nvml
from gpuops.repair import events, peers

from .timing import judge

ROUNDS, WAIT_MS = 5, 5000


def seconds_to_give_way(address: str, uuid: str) -> float:
    """From SIGTERM, in the middle of the load, until the driver lists no process."""
    if not (pid := os.fork()):
        os.setpgid(0, 0)
        while True:
            load.run(Gpu(0, address), uuid)
    time.sleep(2)
    began = time.monotonic()
    os.killpg(pid, signal.SIGTERM)
    os.waitpid(pid, 0)
    while nvml.require(lambda gpu, _: device.processes(gpu), [address], 20)[address]:
        pass
    return time.monotonic() - began


def listening_cost() -> float:
    pynvml.nvmlInit()
    print(f"Listening to {len(events.register(listened := pynvml.nvmlEventSetCreate()))} GPUs")
    before = time.process_time()
    try:
        pynvml.nvmlEventSetWait_v2(listened, WAIT_MS)
    except pynvml.NVMLError as error:
        print(f"The wait ended with: {error}")
    return (time.process_time() - before) * 1000 / WAIT_MS


def main() -> bool:
    address, reading = next(iter(nvml.ask(lambda gpu, _: device.status(gpu), None, 20).values.items()))
    began = time.monotonic()
    results = [load.run(Gpu(0, address), reading["uuid"]) for _ in range(ROUNDS)]
    print(f"{reading['model']}: {(time.monotonic() - began) / ROUNDS:.1f} s for each test", *results, sep="\n")
    if any(result.problem for result in results):
        return False
    usual = peers.typical([result.speeds for result in results])
    spread = max(usual[name] / result.speeds[name] for result in results for name in usual)
    print(f"It gives way in {seconds_to_give_way(address, reading['uuid']):.2f} s")
    steady = judge("median speed / the slowest", spread, 1 / peers.FAR_BELOW)
    return judge("percent of a core, for listening", 100 * listening_cost(), 1) and steady
