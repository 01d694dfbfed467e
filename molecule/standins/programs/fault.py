"""Breaks and repairs the simulated hardware of the node that it runs on."""

from __future__ import annotations

import subprocess
import sys

from .. import a3mega, description, driver, faults, kernel
from ..description import Node

XID_TEXTS = {
    "xid13": "13, pid='<unknown>', name=<unknown>, Graphics SM Warp Exception on (GPC 1, TPC 0, SM 0)",
    "xid79": "79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
    "xid119": "119, pid=4242, name=python3, Timeout after 6s of waiting for RPC response from GPU0 GSP!",
}
XID_EVENT, OTHER_EVENTS = 0x8, {"ecc": 0x2, "recovery": 0x8000}  # NVML's event types


def main(arguments: list[str]) -> int:
    kind, index = arguments[0], int(arguments[1])
    node = description.load()
    parts = node["ports" if kind in faults.OF_PORTS else "gpus"]
    if kind in faults.OF_A3_MEGA:
        parts = node["a3mega"]["apertures"] if node["a3mega"] else []
    if kind == "clear":
        _repair(node)
    elif not 0 <= index < len(parts):
        print(f"this node has {len(parts)} of those, so no number {index}", file=sys.stderr)
        return 2
    elif kind in faults.OF_A3_MEGA:
        node["a3mega"]["faults"].append([kind, index])
    elif kind == "ib-flap":
        parts[index]["downs"] += 3
    else:
        parts[index]["faults"].append(kind)
    description.save(node)
    kernel.show(node)
    driver.make_device_files(node)
    if node["a3mega"]:
        a3mega.show_apertures(node)
    if node["on_fabric"] and kind in ("ib-swap", "clear"):
        subprocess.run(["systemctl", "restart", "ibsim"], check=True)
    if kind in faults.OF_GPUS:
        _announce(kind, parts[index])
    return 0


def _announce(kind: str, gpu: Node) -> None:
    if kind in XID_TEXTS:
        kernel.log(f"NVRM: Xid (PCI:{gpu['pci'].removesuffix('.0')}): {XID_TEXTS[kind]}")
        driver.raise_event(gpu, XID_EVENT, int(kind.removeprefix("xid")))
    if kind in OTHER_EVENTS:
        driver.raise_event(gpu, OTHER_EVENTS[kind])
    if kind == "sxid":
        kernel.log("nvidia-nvswitch0: SXid (PCI:0000:07:00.0): 20034, Fatal, Link 3 LTSSM Fault Up")


def _repair(node: Node) -> None:
    kernel.KMSG.write_text("")
    for gpu in node["gpus"]:
        if gpu["faults"] and "missing" not in gpu["faults"]:
            driver.reset(gpu)
    for part in filter(None, (*node["gpus"], *node["ports"], node["a3mega"])):
        part["faults"] = []
