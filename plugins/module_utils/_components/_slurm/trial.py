"""Tries a configuration on a second, private slurmctld, because a bad one kills a live 22.05 controller."""

from __future__ import annotations

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._commands import attempt, environment, last_lines, wait_for
from . import client, syntax

TRIAL_SECONDS = 45
# slurmctld never loads these, so a misspelt one would first show on the nodes.
NODE_PLUGINS = {
    "slurm.conf": ("taskplugin", "proctracktype", "jobacctgathertype", "acctgatherenergytype", "jobcontainertype"),
    "cgroup.conf": ("cgroupplugin",),
}
# The trial must not write to a database, power a node, or run the site's programs.
LEFT_OUT = re.compile(
    r"^\s*(SlurmctldHost|SlurmctldAddr|AccountingStorage\w*|AccountingStoreFlags|JobComp\w*|Suspend\w*|Resume\w*"
    r"|SlurmctldPrimaryO\w*)\s*=.*$",
    re.IGNORECASE | re.MULTILINE,
)


def try_configuration(files: Mapping[str, str], live_directory: Path, user: str) -> None:
    with tempfile.TemporaryDirectory(prefix="gpuops-trial-") as name, socket.socket() as no_slurmd:
        scratch = Path(name)
        shutil.chown(scratch, user)
        for path in live_directory.iterdir():  # what the files may include or imply: topology.conf, job_submit.lua
            if path.name not in files:
                (scratch / path.name).symlink_to(path)
        for file_name, text in files.items():
            _files.replace(scratch / file_name, _files.as_bytes(text))
        env = {"SLURM_CONF": str(scratch / "slurm.conf")}
        _check_syntax(scratch)

        no_slurmd.bind(("127.0.0.1", 0))  # bound but not listening: whatever the trial sends to nodes is refused
        port = _free_port()
        isolated = isolate(files["slurm.conf"], scratch, port, no_slurmd.getsockname()[1])
        _files.replace(scratch / "slurm.conf", _files.as_bytes(isolated))
        _check_node_plugins(files, _run_controller(env, scratch))


def isolate(slurm_conf: str, scratch: Path, port: int, slurmd_port: int) -> str:
    """The same settings, with nothing that reaches outside `scratch`. Line numbers stay as they were."""
    own = {
        "SlurmctldHost": f"{socket.gethostname().partition('.')[0]}(127.0.0.1)",
        "SlurmctldPort": port,
        "SlurmdPort": slurmd_port,
        "StateSaveLocation": scratch / "state",
        "SlurmctldPidFile": scratch / "pid",
        "SlurmctldLogFile": scratch / "log",
        "SlurmSchedLogFile": scratch / "scheduler.log",
    }
    text = re.sub(rf"(?im)^[ \t]*({'|'.join(own)})[ \t]*=.*$", "", LEFT_OUT.sub(_blank_lines, slurm_conf))
    text = re.sub(r"(?i)\bNodeAddr=[\d.]+(?=\s)", "NodeAddr=127.0.0.1", text)
    text = re.sub(r'(?i)\b(TRESBillingWeights|PriorityWeightTRES)=("[^"]*"|\S*)', "", text)  # they need accounting
    if re.search(r"(?im)^\s*include\s", text):  # of a key that stands twice, the last counts
        own.update(AccountingStorageType="accounting_storage/none", JobCompType="jobcomp/none", SuspendTime="INFINITE")
    return text + "".join(f"\n{key}={value}" for key, value in own.items()) + "\n"


def _blank_lines(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _refusal(output: str, scratch: Path) -> Failure:
    errors = [line for line in output.splitlines() if re.search("error|fatal", line) and not _is_noise(line)]
    why = last_lines("\n".join(errors) or output).replace(f"{scratch}/", "")
    return Failure(f"Slurm refuses the new configuration, so the old one stays in force:\n{why}")


def _is_noise(line: str) -> bool:
    """What every controller says on its first start."""
    return bool(re.search("MailProg|[Ss]tate file|[Ii]nformation may be lost|mpi/pmix|pmi library|MPI: Cannot", line))


def _check_syntax(scratch: Path) -> None:
    if problem := client.unreadable(scratch / "slurm.conf"):
        raise _refusal(problem + ("\nDoes every included file exist?" if "no answer" in problem else ""), scratch)


def _run_controller(env: Mapping[str, str], scratch: Path) -> str:
    """Returns the configuration as the trial controller reports it."""
    output = scratch / "output"
    with output.open("wb") as log:
        controller = subprocess.Popen(
            ["slurmctld", "-D", "-f", env["SLURM_CONF"]],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment(env),
            start_new_session=True,
        )

    def not_ready() -> str:
        if controller.poll() is not None:
            raise _refusal(_files.read_text(output), scratch)
        # scontrol would go on trying for ten seconds, so it is asked only once the controller is known to be up.
        return "" if "Running as primary controller" in _files.read_text(output) else "it did not finish starting"

    try:
        problem = wait_for(not_ready, TRIAL_SECONDS) or client.controller_problem(env)
        if problem:
            raise _refusal(f"{_files.read_text(output)}\nerror: {problem}", scratch)
        return attempt("scontrol", "show", "config", env=env).stdout
    finally:
        if controller.poll() is None:
            os.killpg(controller.pid, signal.SIGKILL)
        controller.wait()


def _check_node_plugins(files: Mapping[str, str], shown_configuration: str) -> None:
    match = re.search(r"^PluginDir += (\S+)", shown_configuration, re.MULTILINE)
    if not match:
        return
    for file_name, keys in NODE_PLUGINS.items():
        settings = syntax.settings(files.get(file_name, ""))
        for key in keys:
            for plugin in ",".join(settings.get(key, [])).split(","):
                library = f"*{plugin.replace('/', '_')}.so"
                if plugin.rpartition("/")[2] in ("", "none", "autodetect", "disabled"):
                    continue
                if not any(next(Path(directory).glob(library), None) for directory in match[1].split(":")):
                    raise Failure(f"{file_name} names the plugin {plugin}, which is not in {match[1]}")
