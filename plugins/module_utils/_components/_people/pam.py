"""pam_slurm_adopt: SSH only to nodes on which one has a job, and into that job."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypedDict

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._host import OUR_MARK, Host
from .._slurm.install import Installation, install

DIRECTORY = Path("/etc/pam.d")
ADOPT, SESSION = "gpuops-adopt", "gpuops-session"
_OUR_LINE = f"account substack {ADOPT}\n"


class Parameters(TypedDict):
    state: str
    slurm: Installation
    rules: str
    session: str
    include: str
    admins: list[str]
    logins: list[str]  # as whom Ansible logs in


def with_adoption(sshd: str, include: str, session: str, *, wanted: bool) -> str:
    """Our line goes first: a `sufficient` rule before it would end the stack, and SSSD adds one for local users.

    As a substack, it cannot end the stack itself: the site's own rules still apply to those whom it lets in.
    """
    keyword = r"\s+".join(map(re.escape, include.split()))
    old, new = (session, SESSION) if wanted else (SESSION, session)
    text = re.sub(rf"(?m)^({keyword}\s+){re.escape(old)}$", rf"\g<1>{new}", re.sub(rf"(?m)^.* {ADOPT}\n", "", sshd))
    return _OUR_LINE * wanted + text


def converge(host: Host, parameters: Parameters) -> None:
    present, sshd = parameters["state"] == "present", _files.read_text(DIRECTORY / "sshd")
    if present and not sshd:
        raise Failure(f"there is no {DIRECTORY}/sshd; is openssh-server installed?")
    if present:
        install(host, parameters["slurm"])
        host.file(DIRECTORY / ADOPT, parameters["rules"].replace("@admins@", ":".join(_admins(host, parameters))))
        # logind would move a login out of the job's cgroup again. The line stays, since others jump over it by count.
        session = _files.read_text(DIRECTORY / parameters["session"]).replace("pam_systemd.so", "pam_permit.so")
        host.file(
            DIRECTORY / SESSION, f"# {OUR_MARK.decode()}: {parameters['session']}, without pam_systemd.\n{session}"
        )
    if sshd:
        host.edit(DIRECTORY / "sshd", with_adoption(sshd, parameters["include"], parameters["session"], wanted=present))
    for name in () if present else (ADOPT, SESSION):
        host.file(DIRECTORY / name, None)


def _admins(host: Host, parameters: Parameters) -> list[str]:
    """Whoever has run this on the host is an administrator, and stays one when a colleague runs it next."""
    note = host.state_directory / "pam-admins"
    seen = sorted({*_files.read_text(note).split(), os.environ.get("SUDO_USER", "root"), *parameters["logins"]})
    host.file(note, "".join(f"{name}\n" for name in seen), save_original=False)
    return sorted({"root", *seen, *parameters["admins"]})
