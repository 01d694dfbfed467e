"""slurmctld and the files that it hands to the nodes: try, switch, and go back if the result does not work."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Mapping
from typing import Any

from ..._shared import hostlist
from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import SYSTEM_PATH, attempt, complaint, run, wait_for
from ..._system._host import OUR_MARK, Component, Host
from .. import _records
from .._records import Record
from . import client, impact, restored, shared_state, trial
from . import release as releases
from .install import CONFIGURATION, Installation, install
from .plugstack import with_lines

UNIT = "slurmctld.service"
ADOPTION_SECONDS = 45
LAST_GOOD_FORMAT = 1
TOPOLOGY = "topology.conf"
# Before these, a backup controller that was reconfigured goes on beside the first one when that returns.
SAFE_BACKUP_RELEASES = ((24, 5, 5), (24, 11, 1))


class Parameters(Component):
    slurm: Installation
    user: str
    directories: list[str]
    configuration: dict[str, str]  # by file name
    plugstack: list[str]
    records: dict[str, Record]  # saved once the configuration is in force
    forget: list[str]
    booted: str  # the nodes whose slurmd no run restarts
    prepared: list[str]  # the nodes that have the hooks
    healthy_nodes: list[str]  # if they work before a change, they must work after it
    allow_job_loss: bool
    is_backup: bool  # the first head does not answer
    is_proven: bool  # both heads see the state directory


def converge(host: Host, parameters: Parameters) -> dict[str, Any]:
    install(host, parameters["slurm"], parameters["directories"], parameters["user"])
    host.files(parameters["files"])
    root = shared_state.layout(parameters["configuration"]["slurm.conf"]).root
    if (
        root
        and (root / shared_state.LAST_GOOD).exists()
        and not (host.state_directory / shared_state.LAST_GOOD).exists()
    ):
        shared_state.join_as_rebuilt(host, root)
    controller = Controller(host, parameters)
    restored.adopt(
        host, controller.layout.state, parameters["user"], controller.wanted["slurm.conf"], controller.write_with
    )
    controller.converge()
    _records.save(host, parameters["records"])
    _records.forget(host, parameters["forget"])
    return {"impact": controller.classes}


class Controller:
    def __init__(self, host: Host, parameters: Parameters) -> None:
        self.host = host
        self.parameters = parameters
        self.release = releases.of(parameters["slurm"]["version"])
        plugstack = with_lines(_files.read_text(CONFIGURATION / "plugstack.conf"), parameters["plugstack"])
        self.wanted: dict[str, str] = {**parameters["configuration"], "plugstack.conf": plugstack}
        # What was last seen to work. The files in /etc/slurm may since have been edited, or left by a killed run.
        self.last_good_path = host.state_directory / shared_state.LAST_GOOD
        self.on_disk = {name: _files.read_text(CONFIGURATION / name) for name in self.wanted}
        self.on_disk.update(_our_topology())
        self.last_good = self._load_last_good()
        self.layout = shared_state.layout(self.wanted["slurm.conf"])
        self.classes: dict[str, str] = {}

    def converge(self) -> None:
        self._refuse_unproven_heads()
        self._refuse_to_leave_the_state_behind()
        running = self.host.enable(UNIT).active
        if self.wanted == self.on_disk == self.last_good:
            self._write(self.wanted)  # permissions
            restarts = not running or self.host.restart_owed(UNIT)
            self.host.service(UNIT, self._own_problem)
            if restarts and not self.host.check_mode:
                self._take_charge()
            return
        if self.parameters["is_backup"]:
            self._refuse_two_in_charge()
        in_charge = running or bool(self.layout.root)  # the other one may be
        # Trying needs the packages and munge, which a bare host lacks in check mode.
        if shutil.which("slurmctld", path=SYSTEM_PATH) and (not self.host.check_mode or running):
            trial.try_configuration(self.wanted, CONFIGURATION, self.parameters["user"])
        in_force = self.last_good or self.on_disk
        if in_force.get("slurm.conf"):
            self.classes = impact.classes(in_force, self.wanted, self.release)
            if self.classes and self.host.check_mode:
                self.host.warnings.append(impact.in_words(self.classes))
            self._spare_jobs(in_force, in_charge)
            self._spare_unprepared_nodes(in_force, in_charge)
            self._spare_booted_nodes(in_force, in_charge)
        restart = not running or self.host.restart_owed(UNIT) or self._needs_restart()
        healthy_nodes = self._healthy_nodes() if running and not self.host.check_mode else {}

        self._switch_to(self.wanted)
        restart |= self.host.restart_owed(UNIT)
        action = "reconfigure" if not restart else "restart" if running else "start"
        if not self.host.intend(f"{action} {UNIT}"):
            return
        self._make_way_for_the_databases_id(in_force)
        try:
            self._put_in_force(restart=restart)
            self._await_nodes(healthy_nodes)
            self._save_state_for_the_backup()
        except Failure as failure:
            if not in_force.get("slurm.conf") or in_force == self.wanted:
                raise
            self._go_back(in_force, healthy_nodes, failure)
        self.host.restarted(UNIT)
        saved = {"format": LAST_GOOD_FORMAT, "files": self.wanted}
        _files.replace(self.last_good_path.resolve(), json.dumps(saved).encode(), 0o600)

    def write_with(self, slurm_conf: str) -> None:
        """For a restore, while the controller does not read them."""
        self.on_disk = {**self.wanted, "slurm.conf": slurm_conf}
        self.last_good = {}
        self._write(self.on_disk)

    def _load_last_good(self) -> dict[str, str]:
        try:
            return dict(json.loads(self.last_good_path.read_bytes())["files"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def _write(self, files: Mapping[str, str]) -> None:
        # slurm.conf goes last, so that it never names a file that is not there yet.
        for name in sorted(files, key=lambda name: name == "slurm.conf"):
            self.host.file(CONFIGURATION / name, files[name])
        if TOPOLOGY not in files and _our_topology():
            self.host.file(CONFIGURATION / TOPOLOGY, None)
        shared_state.arrange(self.host, files, self.parameters["user"])

    def _switch_to(self, files: Mapping[str, str]) -> None:
        """The state is copied before slurm.conf names its new place, so that file always says where the state is."""
        text = _files.read_text(CONFIGURATION / "slurm.conf")
        before, after = shared_state.layout(text), shared_state.layout(files["slurm.conf"])
        moves = (before.state / "job_state").exists() and before.state.resolve() != after.state.resolve()
        if moves:
            shared_state.refuse_to_move(before.state, after.state)
        if (moves or (before.root and before != after)) and self.host.intend(
            f"stop the controllers, for {after.state}"
        ):
            self.host.owe_restart(UNIT)
            with shared_state.controllers_stopped(before):
                if moves:
                    shared_state.replace_state(before.state, after.state, self.parameters["user"], "move")
        self._write(files)

    def _refuse_unproven_heads(self) -> None:
        before = shared_state.layout((self.last_good or self.on_disk).get("slurm.conf", ""))
        if self.layout.root and before != self.layout and not self.parameters["is_proven"]:
            raise Failure(
                "Slurm's configuration was not changed: a new head or state directory needs both heads to answer"
            )

    def _refuse_to_leave_the_state_behind(self) -> None:
        old = shared_state.layout(self.on_disk["slurm.conf"]).state
        has_run = os.path.lexists(self.last_good_path) or _systemd.state(UNIT).active
        is_lost = (
            has_run and self.on_disk["slurm.conf"] and old != self.layout.state and not (old / "job_state").exists()
        )
        if is_lost and not self.parameters["allow_job_loss"]:
            raise Failure(
                f"Slurm's configuration was not changed, because the state cannot be moved: {old} holds none. "
                "Mount it again, or give the jobs up with -e gpuops_slurm_allow_job_loss=true."
            )

    def _refuse_two_in_charge(self) -> None:
        lead = "Slurm's configuration was not changed, because"
        if self._first_is_alive():
            raise Failure(f"{lead} the first head runs the controller, and Ansible cannot reach it")
        version = tuple(map(int, re.findall(r"\d+", run("slurmctld", "-V"))[:3]))
        if version < next((safe for safe in SAFE_BACKUP_RELEASES if version[:2] <= safe[:2]), version):
            raise Failure(
                f"{lead} before Slurm 24.05.5 and 24.11.1 that can leave both controllers in charge. "
                "Wait for the first head, or take it out of the inventory"
            )

    def _first_is_alive(self) -> bool:
        """One that is cut off from the network may still write the state."""
        return client.controllers_up()[:1] == [True] or shared_state.in_charge(self.layout.state) == 0

    def _own_problem(self) -> str:
        if not self.layout.root:
            return client.controller_problem()
        is_up = client.controllers_up()[self.parameters["is_backup"] :][:1] == [True]
        return "" if is_up else "it does not answer scontrol ping"

    def _take_charge(self) -> None:
        """A backup that has been restarted would first wait out SlurmctldTimeout."""
        if self.parameters["is_backup"] and not self._first_is_alive():
            attempt("scontrol", "takeover", timeout=_systemd.START_SECONDS)

    def _make_way_for_the_databases_id(self, in_force: Mapping[str, str]) -> None:
        """Without accounting, a controller from 24.11 on makes up an id for the cluster, and dies of slurmdbd's."""
        before, after = (
            "accounting_storage/slurmdbd" in files.get("slurm.conf", "") for files in (in_force, self.wanted)
        )
        name, has_id, _ = _files.read_text(path := self.layout.state / "clustername").partition("|")
        if after and not before and has_id:
            path.write_text(name)

    def _needs_restart(self) -> bool:
        possibly_in_force = filter(None, (self.last_good, self.on_disk))
        return any(impact.assess(old, self.wanted, self.release).restart_reasons for old in possibly_in_force)

    def _spare_jobs(self, in_force: Mapping[str, str], running: bool) -> None:
        effect = impact.assess(in_force, self.wanted, self.release)
        if self.parameters["allow_job_loss"] or impact.FATAL not in self.classes.values():
            return
        if running and not client.controller_problem():
            casualties = impact.casualties(effect, client.jobs(), client.busy_partitions())
        else:
            changed = ", ".join(name for name, kind in self.classes.items() if kind == impact.FATAL)
            casualties = [f"slurmctld does not answer, so nobody knows what jobs the change to {changed} would end"]
        if casualties:
            raise Failure(
                f"Slurm's configuration was not changed: {'; '.join(casualties)}. "
                "Drain and wait for the jobs, or give them up with -e gpuops_slurm_allow_job_loss=true."
            )

    def _spare_unprepared_nodes(self, in_force: Mapping[str, str], running: bool) -> None:
        """Slurm drains a node that lacks the Prolog or Epilog, so a new one must be on all working nodes first."""
        new = impact.new_programs(in_force, self.wanted)
        if not new or not running or client.controller_problem():
            return
        prepared = set(self.parameters["prepared"])
        exposed = [name for name, node in client.nodes().items() if name not in prepared and node.registered]
        if exposed:
            raise Failure(
                f"Slurm's configuration was not changed: it would name {new[0]}, which this run has not installed on "
                f"{hostlist.summary(exposed)}. Run site on all nodes, without --limit or --tags, "
                "and first stop slurmd on any that site does not set up."
            )

    def _spare_booted_nodes(self, in_force: Mapping[str, str], running: bool) -> None:
        reasons = impact.assess(in_force, self.wanted, self.release).restart_reasons
        followed = ("slurmctldhost", "statesavelocation") if self.release >= releases.FIRST_WITH_REEXEC else ()
        keys = ", ".join(
            key for key in reasons if key.lower() in impact.slurmd_restart_keys(self.release).keys() - followed
        )
        if not keys or not (booted := set(hostlist.expand(self.parameters["booted"]))):
            return
        jobs = client.jobs() if running and not client.controller_problem() else {}
        if (busy := booted & {node for nodes in jobs.values() for node in nodes}) and not self.parameters[
            "allow_job_loss"
        ]:
            raise Failure(
                f"Slurm's configuration was not changed: {keys} needs slurmd restarted, which site cannot do on "
                f"{hostlist.summary(busy)}. Wait for their jobs, or add -e gpuops_slurm_allow_job_loss=true."
            )
        self.host.warnings.append(f"for {keys}, restart slurmd on {hostlist.summary(booted)}, or reboot them")

    def _healthy_nodes(self) -> dict[str, client.Node]:
        """Nodes that work now, and so must work afterwards."""
        if not self.parameters["healthy_nodes"] or client.controller_problem():
            return {}
        wanted = set(self.parameters["healthy_nodes"])
        return {name: node for name, node in client.nodes().items() if name in wanted and _works(node)}

    def _put_in_force(self, *, restart: bool) -> None:
        if restart:
            _systemd.restart(UNIT, self._own_problem)
            self._take_charge()
        # Also after a restart: this is what sends the files to the nodes.
        result = attempt("scontrol", "reconfigure", timeout=120)
        if result.returncode:
            log = _systemd.log(UNIT)
            raise Failure(f"scontrol reconfigure failed: {complaint(result)}\nThe log of {UNIT} ends:\n{log}")
        silent = wait_for(client.controller_problem, _systemd.START_SECONDS)
        if silent:
            raise Failure(f"slurmctld no longer answers: {silent}")

    def _save_state_for_the_backup(self) -> None:
        """Without slurmdbd, the backup dies of a resource that is not in the saved state. Reconfiguring saves it."""
        if self.layout.root and any(key.lower().startswith("accountingstorage") for key in self.classes):
            self._put_in_force(restart=False)

    def _await_nodes(self, healthy_nodes: Mapping[str, client.Node]) -> None:
        """scontrol reconfigure succeeds even if every node rejects the files, so ask after the nodes."""
        if not healthy_nodes:
            return

        def behind() -> str:
            nodes = {name: node for name, node in client.nodes().items() if name in healthy_nodes}
            invalid = [f"{name} ({node.reason})" for name, node in nodes.items() if node.invalid]
            if invalid:
                raise Failure(f"these nodes do not match their new definition: {', '.join(invalid)}")
            return hostlist.summary(
                name for name, node in nodes.items() if not self._adopted(healthy_nodes[name], node)
            )

        late = wait_for(behind, ADOPTION_SECONDS)
        if late:
            raise Failure(f"slurmd on {late} did not take it within {ADOPTION_SECONDS} s; see its log there")

    def _adopted(self, before: client.Node, now: client.Node) -> bool:
        # Older daemons reread in place and show no sign of it.
        fresh = self.release < releases.FIRST_WITH_REEXEC or now.slurmd_started != before.slurmd_started
        return now.registered and fresh

    def _go_back(self, files: Mapping[str, str], healthy_nodes: Mapping[str, client.Node], failure: Failure) -> None:
        self._switch_to(files)
        self.layout = shared_state.layout(files["slurm.conf"])
        try:
            self._put_in_force(restart=True)
            wait_for(lambda: hostlist.summary(self._not_back(healthy_nodes)), ADOPTION_SECONDS)
            for name, node in client.nodes().items():
                # Slurm drains a node that did not match, and leaves it drained.
                if (
                    name in healthy_nodes
                    and "DRAIN" in node.states - healthy_nodes[name].states
                    and _by_slurm(node.reason)
                ):
                    run("scontrol", "update", f"NodeName={name}", "State=RESUME")
        except Failure as second:
            raise Failure(f"The new configuration failed: {failure}\nSo did the old one: {second}") from second
        raise Failure(f"The new configuration failed, and the old one is back in force. {failure}") from failure

    @staticmethod
    def _not_back(healthy_nodes: Mapping[str, client.Node]) -> list[str]:
        return [name for name, node in client.nodes().items() if name in healthy_nodes and not _works(node)]


def _our_topology() -> dict[str, str]:
    text = _files.read_text(CONFIGURATION / TOPOLOGY)
    return {TOPOLOGY: text} if OUR_MARK.decode() in text else {}


def _works(node: client.Node) -> bool:
    return node.registered and not node.invalid


def _by_slurm(reason: str) -> bool:
    return reason.startswith(("Low ", "gres/", "Node configuration differs"))
