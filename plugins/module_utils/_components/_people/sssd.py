"""SSSD, for users from an LDAP directory."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any, TypedDict

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import attempt, complaint, run
from ..._system._host import OUR_MARK, Component, Host

CONFIGURATION, AUTHORITY = Path("/etc/sssd/sssd.conf"), Path("/etc/gpuops/directory-ca.pem")
SYSTEM_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")
CACHES = Path("/var/lib/sss")
SESSION, PROFILE = Path("/etc/pam.d/common-session"), "gpuops-homes"
UNIT, SSHD, HOMES = "sssd.service", "ssh.service", "gpuops-homes.timer"
KEYS_COMMAND = "/usr/bin/sss_ssh_authorizedkeys"


class Directory(TypedDict):
    urls: list[str]
    search_base: str
    authority: str | None  # in PEM
    bind_dn: str | None
    password: str | None


class Parameters(Component):
    directory: Directory
    configuration: str
    login_groups: list[str]
    server_files: list[dict[str, Any]]
    serves_homes: bool


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        _leave(host, parameters)
        return
    _refuse_to_take_over()
    host.packages(parameters["packages"])
    before, authority = _files.read_text(CONFIGURATION), parameters["directory"]["authority"]
    is_new = before != parameters["configuration"] or _files.read_text(AUTHORITY) != (authority or "")
    if is_new and not (host.check_mode and host.changes):
        _try(parameters["directory"])
    with host.undone_on_failure(CONFIGURATION, AUTHORITY, restart=UNIT):
        host.file(AUTHORITY, authority, restarts=UNIT, save_original=False)
        if before != parameters["configuration"]:  # its unit sets the mode, which differs between releases
            host.file(CONFIGURATION, parameters["configuration"], mode=0o600, restarts=UNIT, secret=True)
        host.service(UNIT)
    host.files(parameters["files"])
    host.refresh(SSHD)
    _make_homes_at_login(host)
    _make_homes_ahead(host, parameters, wanted=parameters["serves_homes"])
    for group in () if host.check_mode else parameters["login_groups"]:
        if attempt("getent", "--service=sss", "group", group).returncode:
            host.warnings.append(f"the directory has no group {group}, or does not answer")


def _refuse_to_take_over() -> None:
    theirs = [path for path in (CONFIGURATION, *CONFIGURATION.parent.glob("conf.d/*.conf")) if path.exists()]
    if theirs and OUR_MARK.decode() not in _files.read_text(CONFIGURATION):
        raise Failure(f"someone else has set SSSD up in {theirs[0]}; remove that, or set gpuops_sssd_state=absent")
    found = re.search(r"(?m)^authorizedkeyscommand (\S+)", attempt("sshd", "-T").stdout)
    if found and found[1] not in ("none", KEYS_COMMAND):
        raise Failure(f"sshd takes only one AuthorizedKeysCommand, and has {found[1]}; take that out of its settings")


def _try(directory: Directory) -> None:
    """SSSD would start all the same, and then know nobody. One server that answers is enough."""
    with tempfile.TemporaryDirectory(dir="/run") as scratch:
        authority, password = Path(scratch, "authority"), Path(scratch, "password")
        _files.replace(authority, (directory["authority"] or _files.read_text(SYSTEM_AUTHORITIES)).encode())
        _files.replace(password, (directory["password"] or "").encode(), 0o600)
        login = ("-D", directory["bind_dn"], "-y", str(password)) if directory["bind_dn"] else ()
        problems = []
        for url in directory["urls"]:
            result = attempt(
                *("ldapsearch", "-x", "-o", "nettimeout=10", "-H", url, *["-ZZ"] * url.startswith("ldap:"), *login),
                *("-b", directory["search_base"], "-s", "base", "1.1"),
                env={"LDAPTLS_CACERT": str(authority), "LDAPTLS_REQCERT": "demand"},
            )
            if not result.returncode:
                return
            problems.append(f"{url}: {' '.join(complaint(result).split())}")
    raise Failure(
        f"SSSD was not changed, because the directory cannot be read. {'; '.join(problems)}. "
        "Check gpuops_sssd_urls, the search base, the password, and that gpuops_sssd_ca_file signed the certificate"
    )


def _update_pam(*options: str) -> None:
    run("pam-auth-update", "--package", *options, env={"DEBIAN_FRONTEND": "noninteractive"})


def _make_homes_at_login(host: Host) -> None:
    if "pam_mkhomedir" not in _files.read_text(SESSION) and host.intend("make home directories at login"):
        _update_pam("--enable", PROFILE)
        if "pam_mkhomedir" not in _files.read_text(SESSION) or "pam_sss" not in _files.read_text(SESSION):
            raise Failure("pam-auth-update leaves /etc/pam.d alone, since it was edited by hand; run it with --force")


def _make_homes_ahead(host: Host, parameters: Parameters, *, wanted: bool) -> None:
    if not wanted:
        host.disable(HOMES)
    host.files(parameters["server_files"], present=wanted)
    if wanted:
        host.service(HOMES)


def _leave(host: Host, parameters: Parameters) -> None:
    _make_homes_ahead(host, parameters, wanted=False)
    host.disable(UNIT)
    for path in (CONFIGURATION, AUTHORITY):
        host.file(path, None, secret=True, save_original=False)
    # Or its users could still be looked up.
    for path in (*CACHES.glob("db/*directory.ldb"), *CACHES.glob("mc/*")):
        if host.intend(f"remove {path}"):
            path.unlink()
    if _systemd.exists(UNIT) and host.intend("stop making home directories at login"):
        _update_pam("--remove", PROFILE)
    host.files(parameters["files"], present=False)
    host.refresh(SSHD)
