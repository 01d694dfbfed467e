"""What a cluster without internet must be able to get."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._components._containers import TOOLKIT
from ...module_utils._components._nvidia.facts import Facts
from ...module_utils._shared.errors import Failure
from .._model import _components, _systems
from .._model._settings import Settings
from . import _nvidia, _pins, _tcpxo, _wheels

HEADING = "# Written by the playbook gpuops.slurm.mirror. {}\n"
# A host that has none of NVIDIA's software, and needs all of it.
BARE = Facts(
    gpus_on_bus=1,
    device_ids=[],
    nvswitches=1,
    nvswitch_bridges=1,
    loaded=None,
    library=None,
    toolkit=None,
    dcgm=None,
    mig=False,
    slurm_can_detect=False,
)


def wheels(os: str, architecture: str) -> list[_wheels.Wheel]:
    return _wheels.select(_wheels.names(), _system(os).python, architecture)


def lists(settings: Settings, os: str, architecture: str) -> dict[str, str]:
    """Texts by file name. They cover every component, also those that are off."""
    system = _system(os)
    nvidia = _nvidia.stack(settings, BARE, system, architecture)
    named = (item for role in _components.declared() for item in system.of_role(role).items())
    packages = {name for key, names in named if key.endswith(("packages", "also_mirror")) for name in names}
    slurm = dict(system.slurm[settings.slurm_packages])
    if not system.has_sackd and settings.slurm_packages == "distribution":
        del slurm["sackd"]
    versions = {
        **dict.fromkeys([*nvidia.driver.packages, nvidia.driver.imex], nvidia.in_use["driver"]),
        **dict.fromkeys(nvidia.dcgm_packages, nvidia.dcgm_version),
        **dict.fromkeys(TOOLKIT, nvidia.toolkit_version),
        **(nvidia.exporter_packages if settings.dcgm_exporter_method == "package" else {}),
    }
    subnet_manager, *its_libraries = nvidia.driver.subnet_manager_packages
    versions[subnet_manager] = ""
    packages.update(its_libraries)
    others = "".join(f" What that lacks is in {other['url'].rstrip('/')}." for other in nvidia.other_repositories[:1])
    grafana = {"grafana": settings.grafana_version or _pins.table()["grafana"]["default"]}
    own, tcpxo = nvidia.repository, _tcpxo.pair(settings)
    return {
        "distribution.txt": _text(f"From {os}, with what they depend on.", sorted({*packages, *slurm.values()})),
        "nvidia.txt": _text(f"From {own['url'].rstrip('/')}, with {own['key_url']}.{others}", _pinned(versions)),
        "grafana.txt": _text(f"From {settings.grafana_repository_url}, with its gpg.key.", _pinned(grafana)),
        "images.txt": _text(
            "The last two are only for A3 Mega nodes.",
            [nvidia.exporter_image, tcpxo.plugin_image, tcpxo.rxdm_image],
        ),
    }


def _system(os: str) -> _systems.System:
    if os not in _systems.supported():
        raise Failure(f"gpuops_mirror_os must be one of {', '.join(_systems.supported())}, not {os!r:.80}")
    return _systems.supported()[os]


def _pinned(versions: Mapping[str, str]) -> list[str]:
    return [f"{name}={start}*" for name, start in versions.items()]


def _text(about: str, lines: list[str]) -> str:
    return HEADING.format(about) + "".join(f"{line}\n" for line in lines)
