"""The cabling of a rail-optimised InfiniBand fabric, as a file for the real ibsim."""

from __future__ import annotations

from collections.abc import Collection, Sequence

SPINE_PORTS = 128


def net_file(groups: Sequence[Sequence[str]], rails: int, swapped: Collection[tuple[str, int]] = ()) -> str:
    """Each group has a leaf on each rail. In `swapped`, a node's port has changed cables with its next one."""
    switches: dict[str, list[tuple[int, str, int]]] = {}
    adapters = []
    for number, nodes in enumerate(groups):
        spine, leaves = f"spine{number * rails // SPINE_PORTS}", [f"leaf{number}-rail{rail}" for rail in range(rails)]
        for place, node in enumerate(nodes, 1):
            cabled = list(leaves)
            for rail in (rail for rail in range(rails - 1) if (node, rail) in swapped):
                cabled[rail], cabled[rail + 1] = cabled[rail + 1], cabled[rail]
            for rail, leaf in enumerate(cabled):
                adapters.append(f'Hca 1 "{node} mlx5_{rail}"\n[1] "{leaf}"[{place}]\n')
                switches.setdefault(leaf, []).append((place, f"{node} mlx5_{rail}", 1))
        for leaf in leaves:
            port = len(switches.setdefault(spine, [])) + 1
            switches[spine].append((port, leaf, len(nodes) + 1))
            switches[leaf].append((len(nodes) + 1, spine, port))
    described = (
        f'Switch {len(links)} "{name}"\n' + "".join(f'[{port}] "{peer}"[{its}]\n' for port, peer, its in links)
        for name, links in sorted(switches.items())  # ibsim gives out GUIDs in this order
    )
    return "\n".join([*described, *adapters])
