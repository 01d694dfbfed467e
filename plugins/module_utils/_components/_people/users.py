"""Local users, with the same ids on every host, and their SSH keys."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._shared.errors import Failure
from ..._shared.storage import replacing
from ..._system import _block, _files
from ..._system._commands import run
from ..._system._host import Host

MAX_KEY_FILE = 1 << 20

User = dict[str, Any]


def converge(host: Host, users: list[User]) -> None:
    present = [user for user in users if user["state"] == "present"]
    for user in present:
        _refuse_other_ids(user)
    for user in present:
        _account(host, user)
        if _files.ids(user["name"]):
            _home(host, user, pwd.getpwnam(user["name"]))
    for user in (user for user in users if user["state"] == "absent"):
        if (account := _local(user["name"])) and host.intend(f"remove user {user['name']}"):
            _keys(host, account, [])
            run("userdel", user["name"])  # their files stay


def _local(name: str) -> pwd.struct_passwd | None:
    listed = re.search(rf"(?m)^{re.escape(name)}:", _files.read_text(Path("/etc/passwd")))
    return pwd.getpwnam(name) if listed else None


def _refuse_other_ids(user: User) -> None:
    """Changing an id would take their files from them."""
    name, uid, gid = user["name"], user["uid"], user["gid"] or user["uid"]
    if _files.ids(name) not in (None, (uid, gid)):
        raise Failure(f"{name} has the uid and gid {_files.ids(name)} here, not {uid, gid}; change one or the other")
    with contextlib.suppress(KeyError):
        if (holder := pwd.getpwuid(uid).pw_name) != name:
            raise Failure(f"the uid {uid}, which {name} is to get, is {holder}'s here")


def _account(host: Host, user: User) -> None:
    name, gid = user["name"], user["gid"] or user["uid"]
    for group in (group for group in user["groups"] if not _files.group_exists(group) and not host.check_mode):
        raise Failure(f"there is no group {group}, which {name} is to join; create it, with one id on all hosts")
    if not _files.ids(name) and host.intend(f"create user {name}"):
        try:
            grp.getgrgid(gid)
        except KeyError:
            run("groupadd", f"--gid={gid}", name)
        # No password matches a star, and unlike the usual "!" it does not bar keys.
        run(
            "useradd",
            f"--uid={user['uid']}",
            f"--gid={gid}",
            f"--shell={user['shell']}",
            "--password=*",
            "--no-create-home",
            name,
        )
    if (account := _local(name)) and account.pw_shell != user["shell"] and host.intend(f"set the shell of {name}"):
        run("usermod", f"--shell={user['shell']}", name)
    lacking = [
        group for group in user["groups"] if not _files.group_exists(group) or name not in grp.getgrnam(group).gr_mem
    ]
    if lacking and host.intend(f"add {name} to {', '.join(lacking)}"):
        run("usermod", "--append", f"--groups={','.join(lacking)}", name)


def _home(host: Host, user: User, account: pwd.struct_passwd) -> None:
    home = Path(account.pw_dir)
    if not home.exists():
        if not host.intend(f"create {home}"):
            return
        try:
            home.mkdir(mode=0o700, parents=True)
        except FileExistsError:
            return  # another host shares it, and is seeing to it
        except PermissionError:
            host.warnings.append(f"{home} cannot be made here; make it on its file server")
            return
        shutil.copytree("/etc/skel", home, dirs_exist_ok=True)
        home.chmod(0o700)
        run("chown", "--recursive", "--no-dereference", f"{account.pw_uid}:{account.pw_gid}", str(home))
    _keys(host, account, user["ssh_keys"])


@contextlib.contextmanager
def _as(account: pwd.struct_passwd) -> Iterator[None]:
    """Root may be squashed in a home, and must not follow what its owner has put there."""
    groups = os.getgroups()
    os.setgroups([])
    os.setegid(account.pw_gid)
    os.seteuid(account.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(groups)


def with_keys(text: str, keys: list[str]) -> str:
    """The user's own lines stay."""
    return _block.with_lines(text, (key.strip() for key in keys))


def _keys(host: Host, account: pwd.struct_passwd, keys: list[str]) -> None:
    path = Path(account.pw_dir, ".ssh/authorized_keys")
    try:
        with _as(account):
            if path.exists() and (not path.is_file() or path.stat().st_size > MAX_KEY_FILE):
                raise OSError(f"it is no plain file of at most {MAX_KEY_FILE} bytes")
            before = _files.read_text(path)
            if (after := with_keys(before, keys)) != before and host.intend(f"write {path}"):
                path.parent.mkdir(mode=0o700, exist_ok=True)
                with replacing(path.resolve(), 0o600, durable=False) as file:
                    file.write(_files.as_bytes(after))
    except OSError as error:
        host.warnings.append(f"{path} was left as it is: {error}")
