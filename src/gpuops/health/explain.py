"""Judges a saved kernel log, or the saved output of one of NVIDIA's tools."""

from __future__ import annotations

import json
import re
from collections import Counter

from .. import pci
from ..errors import BadInput
from ..findings import FAIL, INFO, UNKNOWN, Finding, Gpu
from ..text import plural
from . import diagnostic, kernel_rules, nvlinks, query, watches, xids

MAX_MB = 256
MAX_LINE, MAX_FINDINGS = 1024, 2000
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
# The time stamps of dmesg with its options, of /dev/kmsg and of syslog, perhaps after a host's name as from pdsh.
_KERNEL_LINE = re.compile(
    r"^(?:\S{1,80}: )?[ \t]{0,8}(?:(?:<\d>)?\[ *\+?\d+\.\d+(?: ?< *\d+\.\d+>)?\]|\[\w{3} \w{3} +\d+ [\d:]+ \d{4}\]"
    r"|\[\w{3} ?\d+ \d\d:\d\d\]|kern +:|\d{4}-\d\d-\d\dT[\d:]+,\d+|\d+,\d+,\d+,\S{1,80};|.{0,80} kernel: )",
    re.MULTILINE,
)


def explain(text: str, name: str) -> list[Finding]:
    text = _COLOURS.sub("", text).replace("\xa0", " ")
    # Without blank or endless lines, no pattern can take more than linear time.
    short = "\n".join(line[:MAX_LINE].rstrip() for line in text.split("\n") if line and not line.isspace())
    if not short:
        raise BadInput(f"{name} is empty")
    readers = (diagnostic.from_table, watches.from_table, query.from_text, _dcgmi_error, _nvidia_smi_error, _nvlinks)
    results = [_json(text), *(read(short) for read in (*readers, _last_xids, _recovery_actions, _lspci, _kernel_log))]
    if all(found is None for found in results):
        hint = "; it looks like UTF-16, so save it as UTF-8" if "\0" in text[:100] else ""
        raise BadInput(f"{name} is no kernel log, nor output of dcgmi or nvidia-smi that is covered{hint}")
    return [finding for found in results for finding in found or ()]


def _kernel_log(text: str) -> list[Finding] | None:
    counts: Counter[xids.Event] = Counter()
    for event in kernel_rules.events(filter(None, map(kernel_rules.message_in, text.split("\n")))):
        if kernel_rules.can_end_others(event):
            counts = Counter({old: count for old, count in counts.items() if not kernel_rules.ends(event, old)})
        counts[event] += 1
        if len(counts) > MAX_FINDINGS:
            raise BadInput(f"the log has more than {MAX_FINDINGS} different faults; explain a part of it")
    if counts:
        return [event.finding(None, count) for event, count in counts.items()]
    is_log = "NVRM: " in text or "nvidia-nvswitch" in text or _KERNEL_LINE.search(text)
    return [Finding(INFO, "the log reports no fault of a GPU, an NVSwitch, an adapter or PCIe")] if is_log else None


def _json(text: str) -> list[Finding] | None:
    start = re.search(r"^[ \t]*\{", text, re.MULTILINE)
    if not start or not re.search('"DCGM (GPU )?Diagnostic"|"Overall Health"', text):
        return None
    try:
        document = json.JSONDecoder().raw_decode(text, start.end() - 1)[0]
    except (ValueError, RecursionError) as error:
        raise BadInput(f"DCGM's JSON is cut short or damaged: {error}") from error
    found = diagnostic.from_json(document)
    return watches.from_json(document) if found is None else found


def _dcgmi_error(text: str) -> list[Finding] | None:
    causes = "[Hh]ost ?[Ee]ngine|specified host|[Dd]iagnostic|[Hh]ealth watches"
    match = re.search(rf"^[ \t]*(Error: .*(?:{causes}).*)", text, re.MULTILINE)
    return [Finding(UNKNOWN, f"dcgmi could not run: {match[1][:300]}")] if match else None


def _nvidia_smi_error(text: str) -> list[Finding] | None:
    lost = re.findall(rf"Unable to determine the device handle for (?:GPU|gpu) ?(?:\d{{1,2}}: )?{xids.ADDRESS}", text)
    found = [Gpu(None, pci.address(address)).finding(FAIL, "does not answer nvidia-smi") for address in lost]
    if match := re.search(r"NVIDIA-SMI has failed[^.\n]*|Failed to initialize NVML.*|No devices were found", text):
        found.append(Finding(FAIL, f"no GPU can be used: {match[0][:300]}"))
    return found or None


def _nvlinks(text: str) -> list[Finding] | None:
    """dcgmi nvlink -s, and nvidia-smi nvlink -s."""
    gpus = []
    for number, row in re.findall(r"gpuId (\d{1,4}):\s+((?:[UDX_]\b[ \t]*)+)", text):
        if states := re.findall("[UD]", row):
            gpus.append(nvlinks.Links(Gpu(int(number)), "", states.count("U"), len(states)))
    link = r"Link \d+: (?:[\d.]+ GB/s|<inactive>)|NVML: Unable to retrieve N[Vv][Ll]ink information.*"
    for number, model, rows in re.findall(rf"GPU (\d{{1,4}}): (.{{0,200}})((?:\n[ \t]*(?:{link}))+)", text):
        name = model.partition(" (UUID")[0]
        gpus.append(
            nvlinks.Links(Gpu(int(number)), name, rows.count("GB/s"), rows.count("GB/s") + rows.count("<inactive>"))
        )
    if not gpus:
        return None
    # A listing does not show NVSwitches. dcgmi does not name the model either, but marks links as down, not unused.
    switched = all(not links.model or nvlinks.by_design(links.model) for links in gpus)
    most = max(links.up for links in gpus)
    well = f"with {most} NVLinks up each" if most else "with no NVLink up, as is right for cards without a bridge"
    return list(nvlinks.judge(gpus, switched=switched)) or [Finding(INFO, f"{plural(len(gpus), 'GPU')} {well}")]


def _last_xids(text: str) -> list[Finding] | None:
    """dcgmi dmon -e 230."""
    if not re.search(r"^[ \t]*#Entity\s+XIDER\s*$", text, re.MULTILINE):
        return None
    codes = ((int(gpu), int(code)) for gpu, code in re.findall(r"GPU (\d{1,4})[ \t]+([1-9]\d{0,3})\b", text))
    return [Gpu(gpu).finding(xids.meaning(xid)[0], f"Xid {xid}, {xids.meaning(xid)[1]}", xid=xid) for gpu, xid in codes]


def _recovery_actions(text: str) -> list[Finding] | None:
    """nvidia-smi --query-gpu=index,gpu_recovery_action --format=csv."""
    actions = "None|Reset|Reboot|Drain P2P|Drain and Reset"
    rows = re.findall(rf'^[ \t]*"?(\d{{1,4}})"? *[,;\t][ "]*({actions})[ "\t,;]*$', text, re.MULTILINE)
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
