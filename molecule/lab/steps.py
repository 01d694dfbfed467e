"""The steps of molecule's create and destroy playbooks. Each prints "changed" or "ok"."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable

from . import images, machines
from .layout import INSTALLED_IMAGE, VIRTUAL_IMAGE, bare_image
from .podman import LabError


def start(variables: dict[str, object]) -> bool:
    """Start the machine that a host's lab_* inventory variables describe."""
    name = str(variables["inventory_hostname"])
    suite = variables.get("lab_bare")
    installed = VIRTUAL_IMAGE if variables.get("lab_virtual") else INSTALLED_IMAGE
    return machines.start(
        machines.Machine(
            name=name,
            address=str(variables["ansible_host"]),
            image=bare_image(str(suite)) if suite else installed,
            hostname=str(variables.get("lab_hostname", name)),
            gpus=int(str(variables.get("lab_gpus", 0))),
            gpu_model=str(variables.get("lab_gpu_model", machines.Machine.gpu_model)),
            shuffled_minors=variables.get("lab_minors") == "shuffled",
            driver=str(variables.get("lab_driver", machines.Machine.driver)),
            profile=str(variables.get("lab_profile", "")),
        )
    )


def run(step: str, argument: str = "") -> bool:
    steps: dict[str, Callable[[], bool]] = {
        "prepare": machines.prepare_host,
        "bare-image": lambda: images.build_bare(argument),
        "installed-image": images.build_installed,
        "virtual-image": images.build_virtual,
        "remove-stale-image": images.remove_stale,
        "start": lambda: start(json.loads(argument)),
        "remove-machines": lambda: machines.remove_all(images=False),
    }
    return steps[step]()


if __name__ == "__main__":
    try:
        print("changed" if run(*sys.argv[1:]) else "ok")
    except LabError as error:
        sys.exit(str(error))
