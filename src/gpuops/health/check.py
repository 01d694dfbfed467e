"""One look at this node: its GPUs' count, their health, and the fabric."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Iterator

from .. import files, paths, pci, processes, programs, slurm, text
from ..errors import Failure
from ..findings import FAIL, INFO, REBOOT, WAIT, WARN, Finding, Gpu
from ..settings import Settings
from ..tcpxo import setup as tcpxo_setup
from . import device, fabric, host, nvlinks, nvml, pyxis, readings, storage
from .memory import Memory

# By name, the checks that need nothing from NVML. They run on every node that the role job_hooks has set up.
HOST_CHECKS: dict[str, Callable[[Settings], Iterator[Finding]]] = {
    "shares": storage.mounts,
    "disks": storage.full_disks,
    "memory": host.lost_memory,
    "pyxis": pyxis.missing,
}


class Check:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.bus = pci.read()
        self.tcpxo = None
        with contextlib.suppress(files.Damaged):  # the part "settings" reports it
            self.tcpxo = tcpxo_setup.load()
        self.recorded = {gpu["pci"]: gpu for gpu in settings.gpus or ()}
        # A virtual machine may find all its GPUs at other addresses after a move.
        moved = len(self.bus.gpus) >= len(self.recorded) and not self.recorded.keys() <= self.bus.gpus.keys()
        self.expected = list(self.bus.gpus if moved or settings.gpus is None else self.recorded)
        # Inside a job, the other jobs' GPUs cannot be opened.
        self.hidden = {address for address, gpu in self.recorded.items() if _forbidden(f"/dev/nvidia{gpu['minor']}")}

    @functools.cached_property
    def answers(self) -> nvml.Answers:
        if self.settings.gpus is not None and not self.recorded:
            return nvml.Answers({}, {})
        present = [address for address in self.expected if address in self.bus.gpus and address not in self.hidden]
        # Some sandboxes show no PCI bus, and have GPUs all the same.
        answers = nvml.ask(
            lambda gpu, _: device.status(gpu), present if self.expected else None, self.settings.deadline_seconds
        )
        self.expected = self.expected or list(answers.values)
        return answers

    def gpu(self, address: str) -> Gpu:
        return Gpu(self.expected.index(address) if address in self.expected else None, address)

    def parts(self, since: float) -> dict[str, Callable[[Memory], Iterator[Finding]]]:
        """The checks that are switched on. Applications' Xids are reported from `since` on."""
        parts = {
            "gpu_count": lambda _: self.count(),
            "health": lambda memory: self.health(memory, since),
            "fabric": self.fabric,
        }
        chosen = {name: part for name, part in parts.items() if getattr(self.settings, name)}
        chosen["settings"] = lambda _: host.damaged_settings(self.settings)
        for name, check in HOST_CHECKS.items() if self.settings.node_name else ():
            chosen[name] = functools.partial(lambda check, _: check(self.settings), check)
        if setup := self.tcpxo:
            from ..tcpxo import health

            chosen.update(tcpxo=lambda _: health.of_node(setup), rxdm=lambda _: health.of_rxdm(setup))
        return chosen

    def count(self) -> Iterator[Finding]:
        yield from self._unanswered()
        for address in self.expected:
            recorded, reading = self.recorded.get(address, {}), self.answers.values.get(address)
            if reading and recorded.get("uuid") not in (None, reading["uuid"]):
                yield self.gpu(address).finding(WARN, "is another card than the recorded one; run site")
            elif not self.bus.gpus.get(address, True):
                yield self.gpu(address).finding(FAIL, "fell off the bus", REBOOT)
            elif not reading and address not in self.bus.gpus:
                yield self.gpu(address).finding(FAIL, "is missing from the PCI bus", REBOOT)
        if self.settings.gpus is None:
            yield from self._count_against_slurms()

    def _count_against_slurms(self) -> Iterator[Finding]:
        has = text.plural(len(self.expected), "GPU")
        try:
            promised = _slurms_count(self.settings)
        except Failure as failure:
            if self.expected:  # a login host is no node of Slurm's
                yield Finding(WARN, f"the node has {has}, and Slurm did not say how many it expects: {failure}")
            return
        if len(self.expected) < promised:
            yield Finding(FAIL, f"the node has {has}, and Slurm expects {promised}", remedy=REBOOT)

    def _unanswered(self) -> Iterator[Finding]:
        for subject, error in self.answers.errors.items():
            if subject != nvml.DRIVER:
                yield self.gpu(subject).finding(FAIL, error, nvml.remedy_for(subject, error))
            elif self.expected:
                yield Finding(FAIL, f"no GPU can be used: {error}", remedy=nvml.remedy_for(subject, error))

    def health(self, memory: Memory, since: float) -> Iterator[Finding]:
        yield from self._unanswered()
        if not self.expected:
            return
        memory.note_readings(self.answers)
        yield from self.kernel_log(memory, since)
        yield from self._nvlinks()
        if self.settings.clique:
            yield from readings.domain(self.answers.values.values(), self.settings.clique)
        for address, reading in self.answers.values.items():
            yield from readings.judge(self.gpu(address), reading, in_rack=bool(self.settings.clique))
            if reading["mig"] and self.recorded:
                yield self.gpu(address).finding(FAIL, "is in MIG mode, but Slurm offers it whole")
        for address in sorted(self.hidden):
            yield self.gpu(address).finding(INFO, "was not checked, since this job cannot open it")

    def _nvlinks(self) -> Iterator[Finding]:
        answered = self.answers.values
        knows_fabric = any(reading["fabric"] for reading in answered.values())
        # Before H100, NVML does not know whether Fabric Manager runs. Without it CUDA does not start.
        if self.bus.nvswitches and answered and not knows_fabric and not host.fabric_manager_runs():
            yield Finding(
                FAIL, f"Fabric Manager is not running; see systemctl status {host.FABRIC_MANAGER}", remedy=WAIT
            )
        # MIG turns NVLink off.
        linked = {pci: gpu for pci, gpu in answered.items() if gpu["nvlinks_up"] is not None and not gpu["mig"]}
        try:
            had = nvlinks.most_seen({gpu["uuid"]: gpu["nvlinks_up"] for gpu in linked.values()})
        except files.Damaged as damage:
            had = {}
            yield Finding(FAIL, f"{damage}; remove it if nvidia-smi nvlink -s shows all links")
        links = [
            nvlinks.Links(self.gpu(address), gpu["model"] or "", gpu["nvlinks_up"], had=had.get(gpu["uuid"], 0))
            for address, gpu in linked.items()
        ]
        yield from nvlinks.judge(links, switched=bool(self.bus.nvswitches or knows_fabric))

    def kernel_log(self, memory: Memory, since: float) -> Iterator[Finding]:
        """Asks nothing of NVML, so it answers at once."""
        try:
            memory.read_kernel_log()
        except OSError as error:
            yield Finding(WARN if os.geteuid() == 0 else INFO, f"new Xids were not looked for: {error}")
        given_up = self.bus.gpus.keys() - self.expected
        for event, count in memory.events(since):
            if event.xid in self.settings.ignored_xids or event.pci in given_up:
                continue
            finding = event.finding(self.gpu(event.pci).number, count)
            # A fault of a disk, of an unused adapter or perhaps of a GPU that Slurm does not offer costs no node.
            if event.subject:
                used = not event.pci or event.pci in self._needed_devices()
            else:
                used = bool(event.pci or not given_up)
            yield finding._replace(severity=WARN, remedy=None) if finding.severity == FAIL and not used else finding

    def _needed_devices(self) -> set[str]:
        """With the ports and bridges in front of them."""
        devices = (*self.expected, *self.bus.nvswitches, *fabric.adapters(self.settings))
        return {part for address in devices for part in (pci.DEVICES / address).resolve().parts}

    def fabric(self, memory: Memory) -> Iterator[Finding]:
        yield from fabric.judge(self.settings, memory)
        for address in self.expected:
            if self.bus.gpus.get(address) and (narrow := pci.narrow_link(pci.DEVICES / address)):
                yield self.gpu(address).finding(WARN, narrow)

    def survivors(self, memory: Memory) -> Iterator[Finding]:
        """The processes for which the node was drained, while they live or the driver still lists them."""
        listed = {entry["pid"] for reading in self.answers.values.values() for entry in reading["processes"]}
        memory.survivors = [
            [pid, started, message]
            for pid, started, message in memory.survivors
            if processes.Process(pid, started).alive() or (pid in listed and not processes.find(pid))
        ]
        return (Finding(FAIL, message) for _, _, message in memory.survivors)

    def tenants(self, addresses: Collection[str]) -> dict[int, Gpu]:
        """The processes on these GPUs, apart from the services that may be there."""
        return {
            entry["pid"]: self.gpu(address)
            for address in addresses
            for entry in self.answers.values.get(address, {}).get("processes", ())
            if not self._is_service(entry["pid"])
        }

    def _is_service(self, pid: int) -> bool:
        from ..tcpxo import rxdm

        return processes.program_of_root(pid) in self.settings.allowed_gpu_programs or rxdm.owns(pid)


def _forbidden(path: str) -> bool:
    return os.path.exists(path) and not os.access(path, os.R_OK)


def _slurms_count(settings: Settings) -> int:
    """Asked once per boot, for a node that has no record."""
    if settings.promised_gpus:
        return settings.promised_gpus
    cache = paths.RUNTIME / "slurm-gpus.json"
    known = files.load_or_empty(cache)
    if not known and programs.installed("scontrol"):
        known = {"gpus": slurm.node(slurm.node_name(settings)).gpus}
        with contextlib.suppress(Failure, OSError):
            files.save(cache, known)
    return int(known.get("gpus", 0))
