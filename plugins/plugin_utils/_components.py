"""What the components need of one another."""

from __future__ import annotations

from ..module_utils._errors import Failure
from ._settings import Settings

NEEDS = {"job_hooks": ("runtime",)}
SPANK_USERS = ("job_hooks",)


def _present(settings: Settings, component: str) -> bool:
    if component == "spank_plugin":
        return any(_present(settings, user) for user in SPANK_USERS)
    return bool(settings[f"{component}_state"] == "present")


def check(settings: Settings) -> None:
    for component, needs in NEEDS.items():
        for need in needs:
            if _present(settings, component) and not _present(settings, need):
                raise Failure(f"{component} needs {need}; set gpuops_{component}_state to absent too, or keep {need}")


def removed_after_slurm(settings: Settings) -> list[str]:
    """The absent ones among those that Slurm's files name, in the order of their removal."""
    return [name for name in ("job_hooks", "spank_plugin", "runtime") if not _present(settings, name)]
