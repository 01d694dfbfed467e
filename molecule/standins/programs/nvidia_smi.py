"""A stand-in for nvidia-smi: listing, queries and the reset."""

from __future__ import annotations

import os

from .. import description, driver, faults, options
from ..description import Node
from .nv_hostengine import engine_runs

BAD_ARGUMENT, NO_PERMISSION, NOT_FOUND, NO_DRIVER, LOST, MISMATCH, OTHER = 2, 4, 6, 9, 15, 18, 255


def main(arguments: list[str]) -> int:
    given = options.parse(arguments, "Lri:", ["id=", "query-gpu=", "format="], status=BAD_ARGUMENT)
    if not driver.loaded_version():
        print("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.")
        return NO_DRIVER
    if driver.loaded_version() != driver.installed_version():
        print("Failed to initialize NVML: Driver/library version mismatch")
        return MISMATCH
    node = description.load()
    driver.make_device_files(node)
    gpus = dict(enumerate(driver.visible(node)))
    if names := given.get("i") or given.get("id"):
        wanted = set(names.lower().split(","))
        gpus = {n: gpu for n, gpu in gpus.items() if wanted & {str(n), gpu["pci"], gpu["uuid"].lower()}}
    if not gpus:
        print("No devices were found")
        return NOT_FOUND
    for gpu in filter(faults.off_the_bus, gpus.values()):
        print(f"Unable to determine the device handle for GPU{gpu['pci']}: Unknown Error")
        return LOST
    if "r" in given:
        return _reset(node, list(gpus.values()), with_switches=not names)
    for index, gpu in gpus.items():
        known = {"index": index, "uuid": gpu["uuid"], "name": gpu["model"], "pci.bus_id": f"0000{gpu['pci'].upper()}"}
        known["driver_version"] = driver.loaded_version()
        fabric = (node["clique"] or driver.NO_CLIQUE) if driver.get(gpu, "fabric_state") == "3" else ["N/A", "N/A"]
        known["fabric.clusterUuid"], known["fabric.cliqueId"] = fabric
        if "query-gpu" in given:
            print(", ".join(str(known[field]) for field in given["query-gpu"].split(",")))
        else:
            print(f"GPU {index}: {gpu['model']} (UUID: {gpu['uuid']})")
    return 0


def _reset(node: Node, gpus: list[Node], *, with_switches: bool) -> int:
    if os.geteuid():
        print("Insufficient Permissions")
        return NO_PERMISSION
    for gpu in gpus:
        if driver.in_use(gpu) or engine_runs():
            print(f"The following GPUs could not be reset:\n  GPU 0000{gpu['pci']}: In use by another client")
            return OTHER
    for gpu in gpus:
        if "noreset" not in gpu["faults"]:
            driver.reset(gpu)
        # NVIDIA's guide to Fabric Manager: the switches are reset only without -i, and with the service stopped.
        if with_switches and not os.path.lexists("/run/systemd/units/invocation:nvidia-fabricmanager.service"):
            gpu["faults"] = [fault for fault in gpu["faults"] if fault != "sxid"]
        print(f"GPU 0000{gpu['pci'].upper()} was successfully reset.")
    description.save(node)
    driver.show(node)
    print("All done.")
    return 0
