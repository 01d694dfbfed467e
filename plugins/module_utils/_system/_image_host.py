"""A host that is an image: nothing starts, and what names the node is left for `gpuops.boot` to finish."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _files, _systemd
from ._commands import run
from ._host import Host

LATER = Path("/usr/local/share/gpuops/boot")
# The hooks leave a drained node to repair if they find its settings, so those must not come before its units.
ONLY_AT_BOOT = ("/etc/systemd/system", "/etc/gpuops/repair.json")
BLANKS = NAME, ADDRESS, CONTROLLER, GPUS = tuple(
    f"@GPUOPS_{word}@" for word in ("NAME", "ADDRESS", "CONTROLLER", "GPUS")
)


class ImageHost(Host):
    def file(self, path: Path, content: str | bytes | None, **options: Any) -> None:
        has_blank = content is not None and any(blank.encode() in _files.as_bytes(content) for blank in BLANKS)
        if content is not None and (has_blank or any(map(path.is_relative_to, ONLY_AT_BOOT))):
            path, options = LATER / "files" / path.relative_to("/"), {**options, "save_original": False}
        super().file(path, content, **options)

    def enable(self, unit: str) -> _systemd.UnitState:
        self.file(LATER / "units" / unit, "")
        return _systemd.UnitState(enabled=True, active=True)

    def disable(self, unit: str) -> None:
        if _systemd.enabled_on_disk(unit) and self.intend(f"disable {unit}"):
            run("systemctl", "disable", unit)

    def service(self, unit: str, problem: Callable[[], str] = str) -> None:
        self.enable(unit)

    def owe_restart(self, unit: str) -> None:
        """Nothing of ours runs here."""
