"""A stand-in for the MPS control daemon. It tells each client which GPUs it serves."""

from __future__ import annotations

import json
import os
import socket
import time
from pathlib import Path

from .. import description, driver, options


def control_socket() -> Path:
    return Path(os.environ.get("CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps"), "control")


def main(arguments: list[str]) -> int:
    if "f" not in options.parse(arguments, "f", status=1):
        print("Cannot find MPS control daemon process")
        return 1
    time.sleep(0.2)
    uuids = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(control_socket()))
        server.listen()
        while True:
            with server.accept()[0] as client:
                for gpu in description.load()["gpus"]:
                    if gpu["uuid"] in uuids:
                        driver.attach(gpu, 30)
                client.sendall(
                    json.dumps({"uid": os.getuid(), "gpus": uuids, "cpus": [*os.sched_getaffinity(0)]}).encode()
                )
