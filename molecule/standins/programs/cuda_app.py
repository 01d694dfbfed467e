"""A stand-in for a user's CUDA program: cuda-app [SECONDS]. Takes its GPUs, and prints what it got as JSON.

It fails when one of its GPUs does.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from typing import Any

from .. import description, driver, faults
from ..description import Node
from .nvidia_cuda_mps_control import control_socket


def _mps_daemon() -> Any:
    """Like a real client, goes on silently where there is none."""
    try:
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(control_socket()))
            return json.loads(client.recv(4096))
    except OSError:
        return None


def cuda_devices(mps: Any = None) -> list[Node]:
    node = description.load()
    usable = [gpu for gpu in node["gpus"] if gpu["uuid"] in mps["gpus"]] if mps else driver.visible(node)
    names = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [gpu for n, gpu in enumerate(usable) if names is None or {str(n), gpu["uuid"]} & set(names.split(","))]


def main(arguments: list[str]) -> int:
    mps = _mps_daemon()
    gpus = cuda_devices(mps)
    for gpu in gpus:
        driver.attach(gpu, 20_000)
    modes = {name: [int(driver.get(gpu, name)) for gpu in gpus] for name in ("compute_mode", "ecc", "locked_clocks")}
    print(json.dumps({"pid": os.getpid(), "gpus": [gpu["uuid"] for gpu in gpus], "mps": mps, **modes}), flush=True)
    deadline = time.monotonic() + (float(arguments[0]) if arguments else 0)
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(left, 1))
        if any(
            gpu["uuid"] == its["uuid"] and faults.FATAL & set(gpu["faults"])
            for gpu in description.load()["gpus"]
            for its in gpus
        ):
            print("CUDA error: unspecified launch failure", file=sys.stderr)
            return 1
    return 0 if gpus else 1
