"""The commands of bin/lab."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from typing import NoReturn

from standins.faults import KINDS

from . import inventory, machines
from .layout import CHECKOUT, INVENTORY, container
from .podman import PODMAN, LabError


def up(arguments: argparse.Namespace) -> int:
    if arguments.nodes or arguments.profile or arguments.os or not INVENTORY.exists():
        nodes, profile, system = inventory.current()
        if arguments.profile not in (None, profile) and "fabric" in (profile, arguments.profile):
            nodes = inventory.FABRIC_NODES if arguments.profile == "fabric" else inventory.DEFAULT_NODES
        inventory.write(arguments.nodes or nodes, arguments.profile or profile, arguments.os or system)
    # Molecule remembers having created the lab, and would then not notice a stopped or added node.
    for step in ("reset", "converge"):
        if subprocess.run(["molecule", step], cwd=CHECKOUT, check=False).returncode:
            return 1
    if subprocess.run(_playbook_command(["gpuops.slurm.verify"]), check=False).returncode:
        return 1
    print("The lab is up. Try: bin/lab exec -u user1 head srun --gres=gpu:8 hostname")
    return 0


def _playbook_command(arguments: list[str]) -> list[str]:
    if not INVENTORY.exists():
        raise LabError("there is no lab; run bin/lab up")
    return ["ansible-playbook", f"--inventory={INVENTORY}", *arguments]


def _run_on(host: str, user: str, command: list[str]) -> NoReturn:
    known = machines.hosts() if shutil.which("podman") else []
    if host not in known:
        raise LabError(f"the lab has no host {host}; " + (f"it has {', '.join(known)}" if known else "run bin/lab up"))
    terminal = ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    at_home = ["sh", "-c", 'cd && USER=$0 LOGNAME=$0 exec "$@"', user]
    options = ["--interactive", *terminal, f"--user={user}"]
    os.execvp(PODMAN[0], [*PODMAN, "exec", *options, container(host), *at_home, *command])


def execute(arguments: argparse.Namespace) -> NoReturn:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    _run_on(arguments.host, arguments.user, command or ["bash", "--login"])


def fault(arguments: argparse.Namespace) -> NoReturn:
    _run_on(arguments.host, "root", ["/opt/standins/run", "fault", arguments.kind, str(arguments.gpu)])


def down(_: argparse.Namespace) -> int:
    if shutil.which("podman"):
        machines.remove_all(images=True)
    INVENTORY.unlink(missing_ok=True)
    return 0


def _node_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= inventory.MAX_NODES:
        raise argparse.ArgumentTypeError(f"give a number from 1 to {inventory.MAX_NODES}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bin/lab", description="A Slurm cluster with simulated GPUs, in containers.")
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("up", help="start the machines, then run site and verify; safe to repeat")
    command.add_argument("--nodes", type=_node_count, help="GPU nodes (default: as before, or 2; 4 on a fabric)")
    command.add_argument("--profile", choices=inventory.PROFILES, help="their hardware (default: as before, or plain)")
    command.add_argument("--os", choices=inventory.SYSTEMS, help="the hosts' system (default: as before, or debian13)")
    command.set_defaults(run=up)

    commands.add_parser("play", help="run ansible-playbook with the lab's inventory")

    command = commands.add_parser("exec", help="run a command on a host, in the user's home")
    command.add_argument("-u", "--user", default="root")
    command.add_argument("host")
    command.add_argument("command", nargs=argparse.REMAINDER)
    command.set_defaults(run=execute)

    command = commands.add_parser(
        "fault",
        help="break a simulated GPU or port, or repair the node with 'clear'",
        epilog="\n".join(f"{kind:<12} {effect}" for kind, effect in KINDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_argument("host")
    command.add_argument("kind", choices=KINDS, metavar="kind")
    command.add_argument(
        "gpu", type=int, nargs="?", default=0, help="index of the GPU, in PCI order, or of the port or NIC (default: 0)"
    )
    command.set_defaults(run=fault)

    commands.add_parser("down", help="remove the containers, images, network and /home").set_defaults(run=down)
    return parser


def main() -> int:
    try:
        if sys.argv[1:2] == ["play"]:
            os.execvp("ansible-playbook", _playbook_command(sys.argv[2:]))
        arguments = _parser().parse_args()
        return int(arguments.run(arguments))
    except LabError as error:
        print(f"bin/lab: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
