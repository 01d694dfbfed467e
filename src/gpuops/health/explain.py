"""Judges a saved kernel log, or the saved output of one of NVIDIA's tools."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..errors import BadInput
from ..text import plural
from . import diagnostic, pci, xids
from .findings import FAIL, INFO, UNKNOWN, WARN, Finding, Gpu

MAX_MB = 256
MAX_LINE = 4096
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_DRIVER_LINE = re.compile(r"NVRM: |nvidia-nvswitch\d")
# The prefixes of dmesg, dmesg -T, dmesg -x, ISO times, /dev/kmsg and syslog.
_KERNEL_LINE = re.compile(
    r"^(?:(?:<\d>)?\[ *\d+\.\d+\]|\[\w{3} \w{3} +\d+ [\d:]+ \d{4}\]|kern +:|\d{4}-\d\d-\d\dT[\d:]+,\d+|\d+,\d+,\d+,\S+;"
    r"|.{0,80} kernel: )",
    re.MULTILINE,
)


def explain(text: str, name: str) -> list[Finding]:
    text = _COLOURS.sub("", text).replace("\xa0", " ")
    if not text.strip():
        raise BadInput(f"{name} is empty")
    readers = (_json, diagnostic.from_table, _dcgmi_error, _nvlinks, _last_xids, _recovery_actions, _lspci)
    results = [found for reader in (*readers, _kernel_log) if (found := reader(text)) is not None]
    if not results:
        raise BadInput(f"{name} is no kernel log, nor output of dcgmi diag or of another tool that is covered")
    return [finding for found in results for finding in found]


def _kernel_log(text: str) -> list[Finding] | None:
    lines = [line[:MAX_LINE] for line in text.split("\n") if "NVRM: " in line or "nvidia-nvswitch" in line]
    if not lines:
        return [Finding(INFO, "the log has no message of the NVIDIA driver")] if _KERNEL_LINE.search(text) else None
    counts: Counter[xids.Event] = Counter()
    for line in lines:
        start = _DRIVER_LINE.search(line)
        event = xids.parse(line[start.start() :].partition(r"\x0a")[0].rstrip()) if start else None
        if event:
            counts[event] += 1
    return [event.finding(None, count) for event, count in counts.items()]


def _json(text: str) -> list[Finding] | None:
    start = re.search(r"^[ \t]*\{", text, re.MULTILINE)
    if not start or not re.search('"DCGM (GPU )?Diagnostic"|"Overall Health"', text):
        return None
    try:
        document = json.JSONDecoder().raw_decode(text, start.end() - 1)[0]
    except (ValueError, RecursionError) as error:
        raise BadInput(f"DCGM's JSON is cut short or damaged: {error}") from error
    found = diagnostic.from_json(document)
    return _health_report(document) if found is None else found


def _health_report(document: Mapping[str, Any]) -> list[Finding] | None:
    try:
        state = str(document["body"]["Overall Health"]["value"])
    except (KeyError, TypeError):
        return None
    severity = {"Healthy": INFO, "Warning": WARN, "Failure": FAIL}.get(state, UNKNOWN)
    return [Finding(severity, f"DCGM's passive watches say {state}; they can miss a GPU that awaits a reset")]


def _dcgmi_error(text: str) -> list[Finding] | None:
    match = re.match(r"\s*(Error: .*(?:[Hh]ost ?[Ee]ngine|specified host|[Dd]iagnostic).*)", text)
    return [Finding(UNKNOWN, f"dcgmi could not run: {match[1][:300]}")] if match else None


def _nvlinks(text: str) -> list[Finding] | None:
    """dcgmi nvlink -s, and nvidia-smi nvlink -s."""
    gpus = {
        int(gpu): [state == "U" for state in states.split() if state in "UD"]
        for gpu, states in re.findall(r"gpuId (\d{1,4}):\s+((?:[UDX_]\b[ \t]*)+)", text)
    } or {
        int(gpu): ["GB/s" in line for line in links.strip().splitlines() if line.strip()]
        for gpu, links in re.findall(r"GPU (\d{1,4}): .{0,200}\n((?:\s+Link \d+: (?:[\d.]+ GB/s|<inactive>))+)", text)
    }
    if not gpus:
        return None
    most = max(map(sum, gpus.values()))
    return [
        Gpu(gpu).finding(FAIL, f"has {sum(links)} of {len(links)} NVLinks up; only a card with no bridge may have none")
        for gpu, links in gpus.items()
        if links and sum(links) < max(most, 1)
    ] or [Finding(INFO, f"{plural(len(gpus), 'GPU')} with {most} NVLinks up each")]


def _last_xids(text: str) -> list[Finding] | None:
    """dcgmi dmon -e 230."""
    if not re.search(r"^[ \t]*#Entity\s+XIDER\s*$", text, re.MULTILINE):
        return None
    codes = ((int(gpu), int(code)) for gpu, code in re.findall(r"GPU (\d{1,4})[ \t]+([1-9]\d{0,3})\b", text))
    return [Gpu(gpu).finding(xids.meaning(xid)[0], f"Xid {xid}, {xids.meaning(xid)[1]}", xid) for gpu, xid in codes]


def _recovery_actions(text: str) -> list[Finding] | None:
    """nvidia-smi --query-gpu=index,gpu_recovery_action --format=csv."""
    actions = "None|Reset|Reboot|Drain P2P|Drain and Reset"
    rows = re.findall(rf'^[ \t]*"?(\d{{1,4}})"? *[,;\t] *"? *({actions}) *"?[ \t,;]*$', text, re.MULTILINE)
    return [Gpu(int(gpu)).finding(FAIL, f"needs: {what}") for gpu, what in rows if what != "None"] if rows else None


def _lspci(text: str) -> list[Finding] | None:
    slot = r"(?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d"
    gpus = re.findall(rf"^[ \t]*({slot})\s+(?:VGA compatible|3D) controller[^:\n]*: NVIDIA(.*)", text, re.MULTILINE)
    if not gpus:
        return None
    fallen = [(number, address) for number, (address, rest) in enumerate(gpus) if "(rev ff)" in rest]
    return [
        *(Gpu(number, pci.address(address)).finding(FAIL, "fell off the bus") for number, address in fallen),
        Finding(INFO, f"{plural(len(gpus), 'GPU')} listed, {len(gpus) - len(fallen)} alive"),
    ]
