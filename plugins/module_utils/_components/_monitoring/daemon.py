"""What the monitoring daemons share. Each comes as a package, and a drop-in of ours takes its unit over."""

from __future__ import annotations

import base64
import http.client
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import NOT_FOUND, attempt, last_lines, run, wait_for
from ..._system._host import Host

RELOAD_SECONDS = 60


def page(address: str, path: str, post: Any = None) -> str:
    """Never through a proxy. The address may start with USER:PASSWORD@."""
    login, _, address = address.rpartition("@")
    headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if login else {}
    connection = http.client.HTTPConnection(address, timeout=10)
    try:
        if post is None:
            connection.request("GET", path, headers=headers)
        else:
            connection.request("POST", path, json.dumps(post), {**headers, "Content-Type": "application/json"})
        response = connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise Failure(f"http://{address}{path} answers {response.status}")
        return response.read().decode(errors="replace")
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"http://{address}{path} does not answer: {error}") from error
    finally:
        connection.close()


def page_problem(address: str, path: str, judge: Callable[[str], str] = lambda _: "") -> Callable[[], str]:
    def problem() -> str:
        try:
            text = page(address, path)
        except Failure as failure:
            return str(failure)
        return judge(text)

    return problem


def is_ours(unit: str) -> bool:
    return Path(f"/etc/systemd/system/{unit}.d/gpuops.conf").exists()


def refuse_to_take_over(unit: str, instead: str) -> None:
    if not is_ours(unit) and _systemd.state(unit).active:
        raise Failure(f"{unit} is running, and someone else set it up. To keep it, {instead}; to replace it, stop it")


def remove(host: Host, unit: str, files: Iterable[Mapping[str, Any]]) -> None:
    """A daemon that the site set up itself goes on running."""
    if is_ours(unit):
        host.disable(unit)
    host.files([{"path": entry["path"]} for entry in files], present=False)


def configure(
    host: Host, directory: Path, contents: Mapping[str, str], check: Sequence[str], unit: str, **options: Any
) -> None:
    """Write files that a reload takes up, once `check` has accepted all of them in a scratch directory."""
    if check and any(_files.read_text(directory / name) != text for name, text in contents.items()):
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in contents.items():
                _files.replace(Path(scratch, name), text.encode())
            result = attempt(*check, cwd=Path(scratch), timeout=300)
        if result.returncode and not (result.returncode == NOT_FOUND and host.check_mode):
            said = last_lines(result.stdout + result.stderr)
            raise Failure(f"{check[0]} refuses the new configuration, so the old one stays:\n{said}")
    for name, text in contents.items():
        host.file(directory / name, text, restarts=f"{unit}.reload" if unit else None, save_original=False, **options)


def run_or_reload(host: Host, unit: str, address: str, metric_prefix: str) -> None:
    owed = f"{unit}.reload"
    reloads = host.restart_owed(owed) and _systemd.state(unit).active and not host.restart_owed(unit)
    host.service(unit, page_problem(address, "/-/ready"))
    if reloads and host.intend(f"reload {unit}"):
        asked = int(time.time())

        def not_reloaded(metrics: str) -> str:
            values = dict(re.findall(rf"^{metric_prefix}_config_last_reload_(\w+) (\S+)$", metrics, re.MULTILINE))
            done = values.get("successful") == "1" and float(values["success_timestamp_seconds"]) >= asked
            return "" if done else f"see journalctl -u {unit}"

        run("systemctl", "reload", unit)
        if problem := wait_for(page_problem(address, "/metrics", not_reloaded), RELOAD_SECONDS):
            raise Failure(f"{unit} did not take up its new configuration: {problem}")
    host.restarted(owed)
