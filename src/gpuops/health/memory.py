"""What the checks remember between runs, until the node reboots."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from .. import files, locks, paths
from ..findings import FAIL, INFO, WARN
from . import kernel_log, nvml, xids

FORMAT = 1


class Memory:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.log_position: int = stored.get("log_position", -1)
        self.xids: dict[str, dict[str, Any]] = stored.get("xids", {})
        self.gpus: dict[str, dict[str, Any]] = stored.get("gpus", {})
        self.link_downs: dict[str, dict[str, Any]] = stored.get("link_downs", {})
        # Processes for which the node was drained: pid, start time and what to say.
        self.survivors: list[list[Any]] = stored.get("survivors", [])
        # Causes of a drain that the periodic check cannot look at again. They stand until a person resumes the node.
        self.holds: list[str] = stored.get("holds", [])

    def read_kernel_log(self) -> None:
        self.log_position, events = kernel_log.events_after(self.log_position)
        for event in events:
            from . import kernel_rules

            if kernel_rules.can_end_others(event):
                self._forget(functools.partial(kernel_rules.ends, event))
            self.add(event)

    def add(self, event: xids.Event) -> None:
        key = f"{event.pci} {event.xid or event.meaning} {event.severity}"
        self.xids[key] = {"event": event, "count": self.xids.get(key, {}).get("count", 0) + 1, "seen": time.time()}

    def events(self, since: float) -> list[tuple[xids.Event, int]]:
        """A hardware fault stands; a warning does for a day; an application's error counts only since that time."""
        oldest = {FAIL: 0, WARN: time.time() - files.DAY, INFO: since}
        entries = ((xids.Event(*entry["event"]), entry) for entry in self.xids.values())
        return [(event, entry["count"]) for event, entry in entries if entry["seen"] >= oldest[event.severity]]

    def note_readings(self, answers: nvml.Answers) -> None:
        """Forgets the Xids of a GPU that has been reset. NVML has no call for that, so we go by its traces."""
        for address in answers.values.keys() | (answers.errors.keys() - {nvml.DRIVER}):
            before, reading = self.gpus.get(address, {}), answers.values.get(address)
            if answers.began < before.get("at", 0):
                continue  # another hook has read it since
            if not reading:
                if answers.errors[address] in nvml.NEEDS_RESET:
                    self.gpus[address] = {**before, "at": answers.ended, "needs_reset": True}
                continue
            energy = reading["energy_mj"]
            # Without persistence mode the counter also restarts whenever the last program lets go of the GPU.
            restarted = reading["persistence"] and energy is not None and energy < (before.get("energy_mj") or 0)
            if restarted or (before.get("needs_reset") and not reading["recovery_action"]):
                self.forget_xids([address])
            self.gpus[address] = {
                "at": answers.ended,
                "energy_mj": energy,
                "needs_reset": bool(reading["recovery_action"]),
            }

    def forget_xids(self, addresses: Collection[str], *, switches: bool = False) -> None:
        """Also those that name no GPU: one that still needs a reset says so again at the next reading."""

        def over(event: xids.Event) -> bool:
            return event.pci in addresses or (switches and event.on_switch) or not (event.pci or event.subject)

        self._forget(over)

    def _forget(self, over: Callable[[xids.Event], bool]) -> None:
        self.xids = {key: entry for key, entry in self.xids.items() if not over(xids.Event(*entry["event"]))}

    def save(self) -> None:
        files.save(paths.RUNTIME / "health.json", {"format": FORMAT, **vars(self)})


def snapshot() -> Memory:
    """A copy, for a check that changes nothing."""
    try:
        return Memory(files.load(paths.RUNTIME / "health.json"))
    except files.Damaged as damage:
        return Memory({"holds": [f"earlier faults are not known, because {damage}"]})


@contextlib.contextmanager
def updated() -> Iterator[Memory]:
    with locks.held(locks.MEMORY):
        memory = snapshot()
        yield memory
        # A full disk is no fault of the GPUs. A drain saves again, and then a failure keeps the node out.
        with contextlib.suppress(OSError):
            memory.save()
