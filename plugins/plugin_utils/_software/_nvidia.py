"""Which of NVIDIA's packages suit a host, and from where."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...module_utils._components._containers import BREAKS_ENROOT
from ...module_utils._components._nvidia.facts import Facts
from ...module_utils._shared.errors import Failure
from ...module_utils._system._package_manager import Repository
from ...module_utils._system._versions import numbers
from .._model._settings import Settings
from .._model._systems import System
from . import _pins

# From this branch on, the driver runs CUDA 13, and Fabric Manager's package name does not end in the branch.
BRANCH_580 = 580
# GPUs below this PCI id, such as V100 and P100, have no open driver, no branch after 580, and no CUDA 13.
FIRST_TURING = 0x1E00
# By PCI id, the GPUs whose first driver is newer than some that the repositories hold.
FIRST_DRIVERS = {
    0x2901: ("B200", "570.133.20"),
    0x3182: ("B300", "580.82.07"),
    0x31C2: ("GB300", "580.82.07"),
}
FIRST_ONLY_DISTROLESS = (4, 5, 3)


@dataclass(frozen=True)
class Driver:
    first_branch: int  # that the host's repository has
    to_install: str | None  # None keeps the one that is there
    due: bool  # another one is loaded, or none
    packages: list[str]
    fabric_manager: str | None
    imex: str
    subnet_manager_packages: list[str]


@dataclass(frozen=True)
class Stack:
    """Versions for the package manager are given by how they start."""

    repository: Repository
    other_repositories: list[Repository]
    driver: Driver
    in_use: dict[str, str]  # the versions that the host has after this run
    dcgm_version: str
    dcgm_packages: list[str]
    exporter_version: str
    exporter_image: str
    exporter_packages: dict[str, str]
    toolkit_version: str


def check(settings: Settings) -> None:
    formats = {
        "driver_version": (r"\d{3}\.\d+\.\d+|\d{3}\.\d\d+", "a whole version in quotes, such as 580.178.04"),
        "dcgm_version": (r"[34]\.\d+\.\d+", "like 4.5.3 or 3.3.9"),
        "dcgm_exporter_version": (r"[34]\.\d+\.\d+-\d+\.\d+\.\d+", "DCGM's version and its own, like 4.5.3-4.8.2"),
        "dcgm_exporter_image": (r"\w[\w./:@{}-]*", "an image such as mirror/dcgm-exporter:{version}-{variant}"),
        "container_toolkit_version": (r"\d+\.\d+\.\d+", "like 1.19.1"),
        "nvidia_repository_fingerprint": (r"(?:(?: *[0-9A-Fa-f]){40} *(?:,|$))+", "40 hexadecimal digits for each key"),
        "nvidia_repository_url": (r"(?:https?|file):\S+", "an address such as https://mirror/cuda/{distribution}"),
    }
    for name, (pattern, expected) in formats.items():
        if (value := getattr(settings, name)) and not re.fullmatch(pattern, value):
            raise Failure(f"gpuops_{name} must be {expected}")
    if settings.container_toolkit_version == BREAKS_ENROOT:
        raise Failure(f"gpuops_container_toolkit_version {BREAKS_ENROOT} breaks enroot; take 1.17.8 or later")
    for entry in settings.registries:
        if bool(entry["helper"]) == bool(entry["username"] and entry["password"]):
            raise Failure(
                f"in gpuops_registries, {entry['registry']} needs either a username and password, or a helper"
            )


def exporter_for(dcgm: str) -> str:
    """An exporter's own DCGM library must be at least the engine's version, and should be as near to it as can be."""
    releases = _pins.table()["dcgm_exporter"]["releases"]
    return str(next((pair for pair in releases if numbers(pair) >= numbers(dcgm)), releases[-1]))


def _branch(version: str) -> int:
    return numbers(version)[0]


def _before_turing(found: Facts) -> bool:
    return any(int(device, 16) < FIRST_TURING for device in found["device_ids"])


def _has_nvidias_layout(settings: Settings) -> bool:
    """Otherwise it is a site's own collection of packages, of which we know nothing."""
    return settings.nvidia_repository_state == "present" and "{distribution}" in settings.nvidia_repository_url


def _repository(settings: Settings, system: System, distribution: str, architecture: str) -> Repository:
    def filled(address: str) -> str:
        address = address.replace("{architecture}", "sbsa" if architecture == "aarch64" else architecture)
        return address.replace("{distribution}", distribution).rstrip("/")

    key = next(key for key in system.nvidia.keys if distribution in key["signs"])
    url = filled(settings.nvidia_repository_url)
    return Repository(
        url=f"{url}/",
        suite="/",
        key_url=filled(settings.nvidia_repository_key_url or f"{url}/{key['file']}"),
        fingerprint=settings.nvidia_repository_fingerprint or key["fingerprint"],
    )


def _driver(settings: Settings, found: Facts, system: System, architecture: str) -> Driver:
    names = system.nvidia
    first_branch = names.first_branch.get(architecture, 0)
    # A module that is loaded counts even where its library is somewhere unusual.
    present = found["library"] or found["loaded"]
    default = next(version for version in _pins.table()["driver"]["default"] if _branch(version) >= first_branch)
    branch = _branch(version := settings.driver_version or present or default)
    suffix = "" if branch >= names.plain_names_from else f"-{branch}"
    packages = [(names.proprietary_driver if _before_turing(found) else names.open_driver).format(suffix=suffix)]
    # In NVIDIA's older packages for Ubuntu, the daemon is a part of the driver's utilities.
    packages += ["nvidia-persistenced"] if branch >= BRANCH_580 or system.name.startswith("debian") else []
    fabric_manager = None
    if found["nvswitches"] or found["nvswitch_bridges"]:
        fabric_manager = "nvidia-fabricmanager" + ("" if branch >= BRANCH_580 else f"-{branch}")
        packages.append(fabric_manager)
    return Driver(
        first_branch=first_branch,
        to_install=settings.driver_version or (None if present else default),
        due=bool(found["gpus_on_bus"]) and found["loaded"] != version,
        packages=settings.driver_packages or packages,
        fabric_manager=fabric_manager,
        imex="nvidia-imex" + ("" if branch >= BRANCH_580 else f"-{branch}"),
        subnet_manager_packages=names.subnet_manager if found["nvswitch_bridges"] else [],
    )


def stack(settings: Settings, found: Facts, system: System, architecture: str) -> Stack:
    pins, driver = _pins.table(), _driver(settings, found, system, architecture)
    dcgm = settings.dcgm_version or pins["dcgm"]["default"]
    toolkit = settings.container_toolkit_version or pins["container_toolkit"]["default"]
    in_use = {
        "driver": str(driver.to_install or found["library"] or found["loaded"]),
        "dcgm": settings.dcgm_version or found["dcgm"] or dcgm,
        "container_toolkit": settings.container_toolkit_version or found["toolkit"] or toolkit,
    }
    exporter = in_use["dcgm_exporter"] = settings.dcgm_exporter_version or exporter_for(in_use["dcgm"])
    variant = "distroless" if numbers(exporter) >= FIRST_ONLY_DISTROLESS else "ubuntu22.04"
    cuda = 13 if _branch(in_use["driver"]) >= BRANCH_580 and not _before_turing(found) else 12
    own, *others = (
        _repository(settings, system, distribution, architecture)
        for distribution in (re.sub("[ .]", "", system.name), *system.nvidia.nearest)
    )
    return Stack(
        repository=own,
        other_repositories=others if _has_nvidias_layout(settings) else [],
        driver=driver,
        in_use=in_use,
        dcgm_version=f"1:{dcgm}",
        dcgm_packages=[name.format(cuda=cuda) for name in system.nvidia.dcgm[dcgm[0]]],
        exporter_version=exporter,
        exporter_image=settings.dcgm_exporter_image.replace("{version}", exporter).replace("{variant}", variant),
        exporter_packages={system.nvidia.exporter: f"{exporter.partition('-')[2]}-"},
        toolkit_version=f"{toolkit}-",
    )


def check_driver(settings: Settings, found: Facts, planned: Stack, system: str) -> None:
    """Refuses a driver that cannot run these GPUs, or that NVIDIA does not publish for this distribution."""
    version = planned.in_use["driver"]
    for model, first in filter(None, (FIRST_DRIVERS.get(int(device, 16)) for device in found["device_ids"])):
        if numbers(version) < numbers(first):
            raise Failure(f"{model} GPUs need driver {first} or later, not {version}; set gpuops_driver_version")
    if _before_turing(found) and _branch(version) > BRANCH_580:
        if planned.driver.first_branch > BRANCH_580:
            raise Failure(
                f"its GPUs are older than Turing and need driver branch 580 or earlier, which NVIDIA does not publish "
                f"for {system}. Install the distribution's own driver first, and leave gpuops_driver_version unset"
            )
        raise Failure("its GPUs are older than Turing; set gpuops_driver_version to a release of branch 580")
    to_install = planned.driver.to_install not in (None, found["library"]) and not settings.driver_packages
    if to_install and _has_nvidias_layout(settings) and _branch(version) < planned.driver.first_branch:
        raise Failure(
            f"NVIDIA publishes drivers for {system} on this architecture from branch {planned.driver.first_branch} on, "
            f"so not {version}; change gpuops_driver_version, or leave it unset"
        )
