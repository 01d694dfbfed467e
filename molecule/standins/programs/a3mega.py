"""Turns this node into an A3 Mega (fit) and back (unfit). At boot, its apertures appear late (apertures)."""

from __future__ import annotations

import time

from .. import a3mega, description

LATE_SECONDS = 0.3


def main(arguments: list[str]) -> int:
    node = description.load()
    if arguments == ["fit"]:
        node["a3mega"] = description.a3mega(shuffled=node["gpus"][0]["minor"] != 0)
        a3mega.show_nics(node)
        a3mega.show_apertures(node)
    elif arguments == ["unfit"] and node["a3mega"]:
        a3mega.unplug(node)
        node["a3mega"] = None
    elif node["a3mega"]:
        for count in range(len(node["a3mega"]["apertures"])):
            time.sleep(LATE_SECONDS)
            a3mega.show_apertures({"a3mega": {**node["a3mega"], "apertures": node["a3mega"]["apertures"][: count + 1]}})
        return 0
    description.save(node)
    return 0
