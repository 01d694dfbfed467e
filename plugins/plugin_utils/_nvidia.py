"""Which of NVIDIA's packages suit a host, and from where."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..module_utils._containers import BREAKS_ENROOT
from ..module_utils._errors import Failure
from ._settings import Settings

# From this branch on, package names carry no branch, and the driver runs CUDA 13.
PLAIN_NAMES = 580
# The last exporter that NVIDIA built for each DCGM, oldest first.
EXPORTERS = (
    *("3.3.5-3.4.1", "3.3.6-3.4.2", "3.3.7-3.5.0", "3.3.8-3.6.0", "3.3.9-3.6.1", "4.0.0-4.0.1", "4.1.1-4.0.4"),
    *("4.2.0-4.1.0", "4.2.3-4.2.0", "4.3.1-4.4.0", "4.4.0-4.5.0", "4.4.1-4.6.0", "4.4.2-4.7.1", "4.5.1-4.8.0"),
    *("4.5.2-4.8.1", "4.5.3-4.8.2", "4.6.0-4.8.3"),
)


def check(settings: Settings) -> None:
    formats = {
        "driver_version": (r"\d{3}\.\d+\.\d+|\d{3}\.\d\d+", "a whole version in quotes, such as 580.105.08"),
        "dcgm_version": (r"[34]\.\d+\.\d+", "like 4.4.2 or 3.3.9"),
        "dcgm_exporter_version": (r"[34]\.\d+\.\d+-\d+\.\d+\.\d+", "DCGM's version and its own, like 4.4.2-4.7.1"),
        "dcgm_exporter_image": (r"\w[\w./:@{}-]*", "an image such as mirror/dcgm-exporter:{version}-ubuntu22.04"),
        "container_toolkit_version": (r"\d+\.\d+\.\d+", "like 1.18.1"),
        "nvidia_repository_fingerprint": (r"(?: *[0-9A-Fa-f]){40}", "40 hexadecimal digits"),
        "nvidia_repository_url": (r"(?:https?|file):\S+", "an address such as https://mirror/cuda/{distribution}"),
    }
    for name, (pattern, expected) in formats.items():
        if settings[name] and not re.fullmatch(pattern, settings[name]):
            raise Failure(f"gpuops_{name} must be {expected}")
    if settings["container_toolkit_version"] == BREAKS_ENROOT:
        raise Failure(f"gpuops_container_toolkit_version {BREAKS_ENROOT} breaks enroot; take 1.17.8 or later")
    for entry in settings["registries"]:
        if bool(entry["helper"]) == bool(entry["username"] and entry["password"]):
            raise Failure(
                f"in gpuops_registries, {entry['registry']} needs either a username and password, or a helper"
            )


def exporter_for(dcgm: str) -> str:
    """An exporter can talk only to an engine of about its own version."""

    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", version)[:3]]

    return next((pair for pair in reversed(EXPORTERS) if numbers(pair) <= numbers(dcgm)), EXPORTERS[0])


def stack(settings: Settings, facts: Mapping[str, Any], os: Mapping[str, Any]) -> dict[str, Any]:
    found, defaults = facts["nvidia"], {**os, **os["releases"].get(facts["os"], {})}
    # A module that is loaded counts even where its library is somewhere unusual.
    has_driver = found["library"] or found["loaded"]
    version = settings["driver_version"] or (None if has_driver else defaults["driver_version"])
    branch = int((version or has_driver).partition(".")[0])
    suffix = "" if branch >= PLAIN_NAMES else f"-{branch}"
    kinds = ("driver", "fabric_manager") if found["nvswitches"] else ("driver",)
    dcgm = settings["dcgm_version"] or defaults["dcgm_version"]
    running_dcgm = settings["dcgm_version"] or found["dcgm"] or dcgm
    exporter = settings["dcgm_exporter_version"] or exporter_for(running_dcgm)
    url = settings["nvidia_repository_url"].rstrip("/").replace("{distribution}", re.sub("[ .]", "", facts["os"]))
    url = url.replace("{architecture}", "sbsa" if facts["architecture"] == "aarch64" else facts["architecture"])
    return {
        "url": url,
        "key_url": settings["nvidia_repository_key_url"] or f"{url}/{defaults['key_file']}",
        "fingerprint": settings["nvidia_repository_fingerprint"] or defaults["fingerprint"],
        "driver_version": version,
        "driver_due": bool(found["gpus_on_bus"]) and found["loaded"] != (version or has_driver),
        "driver_packages": settings["driver_packages"] or [x.format(suffix=suffix) for k in kinds for x in os[k]],
        "driver_services": ["nvidia-persistenced.service", *["nvidia-fabricmanager.service"] * (len(kinds) - 1)],
        "dcgm_version": f"1:{dcgm}",
        "dcgm_packages": [name.format(cuda=13 if branch >= PLAIN_NAMES else 12) for name in os["dcgm"][dcgm[0]]],
        "exporter_version": exporter,
        "exporter_image": settings["dcgm_exporter_image"].replace("{version}", exporter),
        "exporter_packages": {defaults["exporter"]: f"{exporter.partition('-')[2]}-"},
        "toolkit_version": f"{settings['container_toolkit_version'] or defaults['toolkit_version']}-",
    }
