"""GPUDirect-TCPXO on one node. The checks and RxDM's start are gpuops's, the same that a prolog uses."""

from __future__ import annotations

import contextlib
from pathlib import Path

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import attempt, complaint, run, wait_for
from ..._system._host import Host, marked_json
from .. import _containers, _runtime
from .._slurm import maintenance
from . import hardware, helper, libraries
from .helper import Parameters

RXDM, DEVICES = "gpuops-rxdm.service", "gpuops-tcpxo-devices.service"
RXDM_FILE = Path("/etc/systemd/system", RXDM)
PROFILE = Path("/etc/gpuops/tcpxo-profile.sh")
ENVIRONMENT = Path("/etc/gpuops/tcpxo-environment.json")
SERVICE = _runtime.HOME / "current/bin/service"
PURPOSE = "TCPXO"
FORMAT = 1
# Of bash itself, and the one that the SPANK plugin adds to instead of setting.
NOT_FOR_JOBS = {"_", "PATH", "PWD", "SHLVL", "LD_LIBRARY_PATH", "NCCL_LIB_DIR"}


def converge(host: Host, parameters: Parameters) -> None:
    node = Node(host, parameters)
    node.converge() if parameters["state"] == "present" else node.remove()


class Node:
    def __init__(self, host: Host, parameters: Parameters) -> None:
        self.host, self.parameters = host, parameters
        self.name = parameters["node_name"]

    def converge(self) -> None:
        # First, so that the hooks keep jobs off this node if anything below fails.
        settings = {
            key: value for key, value in self.parameters.items() if key in ("rxdm", "ready_seconds", "boot_seconds")
        }
        self.host.file(
            hardware.SETUP,
            marked_json(FORMAT, **settings, data_nics=hardware.DATA_NICS, libraries=str(libraries.DIRECTORY)),
        )
        self._devices()
        self._release()
        self._environment()
        self._rxdm()
        maintenance.resume(self.host, self.name, PURPOSE)

    def _ask(self, verb: str) -> str:
        result = attempt(str(SERVICE), "tcpxo", verb, timeout=2 * self.parameters["ready_seconds"] + 120)
        if result.returncode:
            raise Failure(f"TCPXO: {complaint(result)}")
        return result.stdout.strip()

    def _devices(self) -> None:
        self.host.files(self.parameters["files"])
        self.host.enable(DEVICES)
        self.host.refresh("slurmd.service")
        helper.converge(self.host, self.parameters)
        if self.host.check_mode and self.host.changes:
            return  # gpuops may be yet to come, or to learn of this
        if self._ask("unmounted") and self.host.intend("mount the aperture devices"):
            self._ask("mount")
        if not (self.host.check_mode and self.host.changes):
            self._ask("check")

    def _release(self) -> None:
        """The libraries and RxDM, which change together or not at all."""
        unit = _containers.unit_for_this_host(self.parameters["units"])
        new_libraries = libraries.record().get("release") != self.parameters["release"]
        new_rxdm = _files.read_text(RXDM_FILE) != unit or self.host.restart_owed(RXDM)
        in_use = (new_libraries and libraries.DIRECTORY.exists()) or (new_rxdm and _systemd.state(RXDM).active)
        if in_use:
            # It stays drained if this fails, since other nodes may have the new plugin by then.
            maintenance.drain(self.host, self.name, PURPOSE)
        _containers.pull(self.host, self.parameters["rxdm_image"])
        with contextlib.ExitStack() as stack:
            fresh = stack.enter_context(self._staged(f"install TCPXO {self.parameters['release']}", new_libraries))
            if in_use:
                self._await_idle()
            if not new_libraries:
                self._repair()
            if fresh:
                stack.enter_context(libraries.switched_to(fresh))
            if new_rxdm:
                self._replace_rxdm(unit)

    def _staged(self, change: str, needed: bool) -> contextlib.AbstractContextManager[Path | None]:
        if needed:
            _containers.pull(self.host, self.parameters["plugin_image"])
        if needed and self.host.intend(change):
            return libraries.staged(self.parameters["plugin_image"], self.parameters["release"])
        return contextlib.nullcontext()

    def _repair(self) -> None:
        names = libraries.damaged()
        with self._staged(f"repair {', '.join(names)}", bool(names)) as fresh:
            if fresh:
                libraries.repair(fresh, names)

    def _await_idle(self) -> None:
        if self.host.check_mode:
            return
        if jobs := wait_for(lambda: maintenance.jobs(self.name), self.parameters["idle_seconds"]):
            raise Failure(f"TCPXO was not changed, because {jobs}. The node is drained; run site when it is idle.")

    def _replace_rxdm(self, unit: str) -> None:
        """Started whatever the mode, so that one that cannot work is found now and not by a job."""
        before = _files.read_text(RXDM_FILE)
        self.host.file(RXDM_FILE, unit, restarts=RXDM)
        if not self.host.intend(f"start {RXDM}"):
            return
        try:
            self._restart()
        except Failure as failure:
            if before in ("", unit):
                raise
            self.host.file(RXDM_FILE, before)
            with contextlib.suppress(Failure):
                self._restart()
            raise Failure(f"{failure}\nThe earlier libraries and RxDM are back.") from failure

    def _restart(self) -> None:
        run("systemctl", "daemon-reload")
        try:
            self._ask("restart")
        finally:
            self._ask("release")
        self.host.restarted(RXDM)

    def _environment(self) -> None:
        self.host.file(PROFILE, self.parameters["profile"])
        if self.host.check_mode and self.host.changes:
            return
        listing = run("env", "-i", "PATH=/usr/bin:/bin", "bash", "-c", f"source {PROFILE} >&2 && env -0")
        variables = dict(item.split("=", 1) for item in listing.split("\0")[:-1])
        self.host.file(
            ENVIRONMENT, marked_json(FORMAT, variables={k: v for k, v in variables.items() if k not in NOT_FOR_JOBS})
        )

    def _rxdm(self) -> None:
        state = _systemd.state(RXDM)
        if self.parameters["rxdm"] == "always":
            self.host.enable(RXDM)
            if not state.active and f"start {RXDM}" not in self.host.changes:
                self.host.intend(f"start {RXDM}")
            if not self.host.check_mode:
                self._ask("start")
        elif state.enabled and self.host.intend(f"leave {RXDM} to jobs"):
            run("systemctl", "disable", RXDM)
            self._ask("release")

    def remove(self) -> None:
        if not hardware.SETUP.exists():
            return
        maintenance.drain(self.host, self.name, PURPOSE)
        self._await_idle()
        for unit in (RXDM, DEVICES):
            self.host.disable(unit)
        self.host.files([*self.parameters["files"], {"path": str(RXDM_FILE)}], present=False)
        self.host.refresh("slurmd.service")
        helper.release(self.host)
        if libraries.record():
            self.host.remove_tree(libraries.DIRECTORY)
        for path in (PROFILE, ENVIRONMENT):
            self.host.file(path, None)
        self.host.restarted(RXDM)
        self.host.file(hardware.SETUP, None)
        maintenance.resume(self.host, self.name, PURPOSE)
