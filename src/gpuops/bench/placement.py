"""Which worker gets which GPUs."""

from __future__ import annotations

import math
from typing import NamedTuple

from .config import Config

FIRST_PORT, SERVER_PORT = 8000, 8333


class Slot(NamedTuple):
    node: int  # among the job's nodes
    gpu: int  # among the job's GPUs on that node


class Placed(NamedTuple):
    role: str
    number: int
    port: int
    slots: list[Slot]  # by rank


def place(config: Config) -> list[Placed]:
    placed: list[Placed] = []
    per_node, cursor = config.gpus_per_node, 0
    for role, worker in config.workers.items():
        for number in range(config.servers(role)):
            if config.compact:
                slots = [Slot(*divmod(cursor + rank, per_node)) for rank in range(worker.gpus)]
                cursor += worker.gpus
            else:
                # Whole nodes, and as evenly as can be.
                first, nodes = cursor // per_node, math.ceil(worker.gpus / per_node)
                slots = sorted(Slot(first + rank % nodes, rank // nodes) for rank in range(worker.gpus))
                cursor += nodes * per_node
            port = FIRST_PORT + len(placed)
            placed.append(Placed(role, number, port + (port >= SERVER_PORT), slots))
    return placed


def node_count(placed: list[Placed]) -> int:
    return placed[-1].slots[-1].node + 1


def idle(placed: list[Placed], per_node: int) -> list[Slot]:
    used = {slot for worker in placed for slot in worker.slots}
    return sorted({Slot(node, gpu) for node in range(node_count(placed)) for gpu in range(per_node)} - used)
