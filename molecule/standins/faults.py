"""The ways in which the simulated hardware can break, and what repairs each."""

from __future__ import annotations

from .description import Node

OF_GPUS = {
    "xid13": "an application's Xid, in the kernel log",
    "xid79": "the GPU falls off the bus, and the kernel log says so",
    "xid119": "a hardware Xid in the kernel log, and no other sign",
    "lost": "the GPU falls off the bus silently, and stays listed",
    "missing": "the GPU is gone altogether, as after a reboot",
    "ecc": "uncorrected ECC errors",
    "remap": "a row could not be remapped",
    "recovery": "the driver asks for a reset",
    "nvlink": "two NVLinks are down",
    "fabric": "the GPU has not joined the NVLink fabric",
    "degraded": "the fabric gives it less than its full bandwidth",
    "sxid": "a fatal error of an NVSwitch, in the kernel log",
    "overheat": "hardware thermal slowdown",
    "throttle": "software thermal slowdown, which makes its rank late",
    "narrow": "its PCIe link has 8 lanes",
    "hang": "NVML calls about it never return",
    "stuck": "the driver goes on listing processes that have ended",
    "noreset": "a reset claims success, and changes nothing",
    "diag": "only DCGM's diagnostic finds its memory bad",
    "wrong-sums": "it looks well, and computes wrong results",
    "dcgm-hang": "dcgmi never returns",
    "profiling": "the profiling counters kill the exporter at its next start",
}
OF_PORTS = {
    "ib-down": "the InfiniBand port is down",
    "ib-slow": "it runs at a quarter of its rate",
    "ib-lossy": "it looks well, and slows jobs across nodes",
    "ib-swap": "on the fabric, it has changed cables with the next port",
    "ib-flap": "it has just gone down and up three times",
}
OF_A3_MEGA = {
    "nic-missing": "A3 Mega: a data NIC is gone",
    "nic-address": "it has no address",
    "aperture": "an aperture device is gone",
    "rxdm": "RxDM exits with status 0, now and at every start",
    "installer": "TCPXO's installer copies nothing, and exits with status 0",
}
KINDS = {**OF_GPUS, **OF_PORTS, **OF_A3_MEGA, "clear": "repairs the whole node"}

CURED_BY_RESET = {"xid13", "xid119", "ecc", "recovery", "stuck"}
CURED_BY_REBOOT = {*CURED_BY_RESET, "sxid", "xid79", "lost", "hang", "dcgm-hang", "noreset"}
# Those that end the programs on the GPU.
FATAL = {"xid79", "xid119", "lost", "ecc", "recovery"}


def forget_at_boot(node: Node) -> None:
    for gpu in node["gpus"]:
        gpu["faults"] = [fault for fault in gpu["faults"] if fault not in CURED_BY_REBOOT]


def off_the_bus(gpu: Node) -> bool:
    return bool({"lost", "xid79"} & set(gpu["faults"]))
