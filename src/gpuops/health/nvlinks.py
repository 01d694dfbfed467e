"""How many NVLinks a GPU should have. The live check and `explain` both judge by these rules."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .. import files, paths
from ..findings import FAIL, RESET_ALL, WARN, Finding, Gpu

FORMAT = 1
# SXM modules, all of whose links a board uses. Cards have links only where someone has fitted a bridge.
_BY_DESIGN = {r"A100-SXM": 12, r"\b(H100|H200|G?B[23]00)\b(?!.*(PCIe|NVL))": 18}
# Wired from GPU to GPU, so that a virtual machine with a part of the board has links that lead nowhere.
_MESHED = r"[PV]100-SXM"


class Links(NamedTuple):
    gpu: Gpu
    model: str
    up: int
    listed: int = 0  # as up or down
    had: int = 0  # the most that were ever seen up


def judge(gpus: Sequence[Links], *, switched: bool) -> Iterator[Finding]:
    """`switched` says that NVSwitches join all these GPUs."""
    best: dict[str, int] = {}
    for links in gpus:
        best[links.model] = max(best.get(links.model, 0), links.up, links.had)
    for links in gpus:
        peers, design = best[links.model], by_design(links.model)
        if re.search(_MESHED, links.model):
            needed, usual = min(peers, 1), max(links.listed, 1)
        elif switched and (len(gpus) > 1 or links.up):  # a provider cuts the links of a GPU that it rents out alone
            needed = usual = design or peers or max(links.listed, 1)
        else:
            needed, usual = peers if design or links.up else 0, design or (links.listed if links.up else peers)
        for severity, expected in ((FAIL, max(needed, links.had)), (WARN, usual)):
            if links.up < expected:
                count = f"{links.up} of {expected} NVLinks" if expected > 1 else "no NVLink"
                yield links.gpu.finding(severity, f"has {count} up", RESET_ALL if severity == FAIL else None)
                break


def by_design(model: str) -> int:
    return next((count for pattern, count in _BY_DESIGN.items() if re.search(pattern, model)), 0)


def most_seen(now: Mapping[str, int]) -> dict[str, int]:
    """By UUID. Kept on disk, so that a link that stays down over a reboot is still missed."""
    path = paths.STATE / "nvlinks.json"
    before = files.load(path).get("gpus", {})
    most = {**before, **{uuid: count for uuid, count in now.items() if count > before.get(uuid, 0)}}
    if most != before and not os.geteuid() and paths.STATE.is_dir():
        with contextlib.suppress(OSError):  # the next check tries again
            files.save(path, {"format": FORMAT, "gpus": most}, durable=True)
    return most
