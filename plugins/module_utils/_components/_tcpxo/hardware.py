"""Recognises an A3 Mega node from sysfs."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypedDict

from ..._system import _files, _hardware
from . import libraries

SETUP = Path("/etc/gpuops/tcpxo.json")
GOOGLE, APERTURE = "0x1ae0", "0x0084"
DATA_NICS = [f"0000:{bus}:00.0" for bus in ("06", "07", "0d", "0e", "86", "87", "8d", "8e")]
CONTROL_BUS = "0000:00:"
# A3 High, whose TCPX is another thing, has four.
MOST_DATA_NICS_OF_OTHERS = 4


class Facts(TypedDict):
    control_nic: str
    data_nics: list[str]
    plugin: str


def read(root: Path = Path("/")) -> Facts | None:
    """None on other machines. A node that has lost parts is still recognised, so that what it lacks can be named."""
    devices = root.glob("sys/bus/pci/devices/*")
    googles = {path.name: _files.value(path / "device") for path in devices if _files.value(path / "vendor") == GOOGLE}
    alike = APERTURE in googles.values() or len(googles.keys() & set(DATA_NICS)) > MOST_DATA_NICS_OF_OTHERS
    fitted = alike and _hardware.nvidia_devices(_hardware.GPU_CLASSES, root)
    if not fitted and not (root / SETUP.relative_to("/")).exists():
        return None
    nics = root.glob("sys/class/net/*")
    slots = ((re.search(r"PCI_SLOT_NAME=(\S+)", _files.value(nic / "device/uevent")), nic.name) for nic in nics)
    names = dict(sorted((slot[1], name) for slot, name in slots if slot))
    return {
        "control_nic": next((name for address, name in names.items() if address.startswith(CONTROL_BUS)), ""),
        "data_nics": [names[address] for address in DATA_NICS if address in names],
        "plugin": libraries.plugin(root / libraries.DIRECTORY.relative_to("/")),
    }
