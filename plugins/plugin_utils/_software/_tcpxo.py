"""Which TCPXO images go together, and what a node that has the hardware needs."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Any

from ...module_utils._shared.errors import Failure
from .._model._paths import ROLES, load_yaml
from .._model._settings import Settings

FEATURE = "tcpxo"
# For the prolog's other steps, and for an RxDM that is just being stopped.
PROLOG_MARGIN_SECONDS = 120


@dataclass(frozen=True)
class Pair:
    release: str
    plugin_image: str
    rxdm_image: str
    arguments: list[str]
    health_port: int  # 0 where RxDM has no /health


@functools.cache
def _releases() -> list[dict[str, Any]]:
    return list(load_yaml(ROLES / "tcpxo/vars/releases.yml")["tcpxo_releases"])


def _tag(text: str, variable: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,127}", text := text.strip()):
        raise Failure(f"{variable} must be an image's tag, such as v1.0.17, not {text!r:.80}")
    return f"v{text}" if text[0].isdigit() else text


def pair(settings: Settings) -> Pair:
    plugin = _tag(settings.tcpxo_version, "gpuops_tcpxo_version")
    partner = next((row["rxdm"] for row in _releases() if row["plugin"] == plugin), None)
    asked = settings.tcpxo_rxdm_version
    rxdm = _tag(asked, "gpuops_tcpxo_rxdm_version") if asked else partner
    if not rxdm or (rxdm != partner and not settings.tcpxo_allow_unknown_pair):
        known = ", ".join(row["plugin"] for row in _releases())
        what = f"{plugin} goes with RxDM {partner}, not {rxdm}" if partner else f"{plugin} is none of {known}"
        raise Failure(
            f"gpuops_tcpxo_version: {what}. For another pair, set gpuops_tcpxo_rxdm_version and "
            "gpuops_tcpxo_allow_unknown_pair=true"
        )
    row = next((row for row in _releases() if row["rxdm"] == rxdm), None)
    registry = settings.tcpxo_registry.rstrip("/")
    return Pair(
        release=plugin,
        plugin_image=f"{registry}/nccl-plugin-gpudirecttcpx-dev:{plugin}",
        rxdm_image=f"{registry}/tcpgpudmarxd-dev:{rxdm}",
        arguments=settings.tcpxo_rxdm_arguments or (row or _releases()[0])["arguments"],
        health_port=row.get("health_port", 0) if row and not settings.tcpxo_rxdm_arguments else 0,
    )


def check(settings: Settings) -> None:
    pair(settings)
    for name, value in settings.tcpxo_environment.items():
        where = f"gpuops_tcpxo_environment.{name}"
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name in ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"):
            raise Failure(f"{where} is not a variable that can be set there")
        if value is not None and (isinstance(value, bool) or not re.fullmatch(r"[^\s\[{]\S{0,999}", str(value))):
            raise Failure(f"{where} must be a number, one word of text, or null (in YAML, put on and off in quotes)")
