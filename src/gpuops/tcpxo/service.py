"""What udev, systemd and the tcpxo module ask of this node: service tcpxo VERB."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .. import programs
from ..errors import Failure
from . import devices, rxdm, setup
from .setup import Setup


def _check(node: Setup) -> None:
    if problems := list(devices.problems(node)):
        raise Failure("; ".join(problems))


def _wait(node: Setup) -> None:
    """Apertures and addresses can appear after the boot has ended."""
    programs.wait_until(lambda: not any(devices.problems(node)), node.boot_seconds)
    _check(node)


VERBS: dict[str, Callable[[Setup], object]] = {
    "unmounted": lambda _: print(*(device.name for device in devices.unprepared_apertures())),
    "mount": lambda _: devices.mount_apertures(),
    "check": _check,
    "wait": _wait,
    "start": rxdm.ensure_ready,
    "restart": lambda node: rxdm.ensure_ready(node, restart=True),
    "release": rxdm.stop_if_unused,
}


def main(arguments: Sequence[str]) -> int:
    node = setup.load()
    if not node or len(arguments) != 1 or arguments[0] not in VERBS:
        print(f"usage, on a node that the tcpxo role has set up: service tcpxo {'|'.join(VERBS)}")
        return 2
    try:
        VERBS[arguments[0]](node)
    except Failure as failure:
        print(failure)
        return 1
    return 0
