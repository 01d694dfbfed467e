"""Finds the slow nodes, from tests of single nodes and of pairs."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Union

Group = tuple[str, ...]
Outcome = Union[float, str]  # GB/s, or why there is no figure
# Tests disjoint groups at the same time.
Measure = Callable[[Sequence[Group]], Mapping[Group, Outcome]]


class Standard:
    def __init__(self, outcomes: Mapping[Group, Outcome], floor: float, tolerance: float) -> None:
        figures = [value for value in outcomes.values() if isinstance(value, float)]
        # Among so few, the slow ones may be the majority.
        self.usual = statistics.median_high(figures) if len(figures) > 3 else max(figures, default=0)
        self.floor, self.least = floor, self.usual * (1 - tolerance)

    def fault(self, outcome: Outcome) -> str:
        if isinstance(outcome, str):
            return outcome
        if outcome < self.floor:
            return f"{outcome:.0f} GB/s, below the floor of {self.floor:g}"
        return f"{outcome:.0f} GB/s, where others reach {self.usual:.0f}" if outcome < self.least else ""


def singles(nodes: Sequence[str], measure: Measure, floor: float, tolerance: float) -> dict[str, str]:
    outcomes = measure([(node,) for node in nodes])
    standard = Standard(outcomes, floor, tolerance)
    return {node: f"alone: {fault}" for (node,), outcome in outcomes.items() if (fault := standard.fault(outcome))}


def pairs(nodes: Sequence[str], measure: Measure, floor: float, tolerance: float) -> dict[str, str]:
    if len(nodes) < 2:
        return {}
    outcomes = dict(measure(list(zip(nodes[::2], nodes[1::2]))))
    # The odd one out gets a turn. Of three, only all their pairs are sure to include a sound one.
    for partner in nodes[: 2 if len(nodes) == 3 else len(nodes) % 2]:
        outcomes.update(measure([(partner, nodes[-1])]))
    standard = Standard(outcomes, floor, tolerance)
    if len(nodes) > 3 and all(map(standard.fault, outcomes.values())):
        outcomes.update(measure(list(zip(nodes[1::2], [*nodes[2::2], nodes[0]]))))
        standard = Standard(outcomes, floor, tolerance)
    sound = sorted({node for pair, outcome in outcomes.items() if not standard.fault(outcome) for node in pair})
    faults = {
        node: _with(node, pair, standard.fault(outcome))
        for pair, outcome in outcomes.items()
        for node in pair
        if node not in sound
    }
    if not sound:
        return {node: f"{fault}, and no pair is sound to compare with" for node, fault in faults.items()}
    suspects, found = list(faults), {}
    for start in range(0, len(suspects), len(sound)):
        for pair, outcome in measure(list(zip(suspects[start:], sound))).items():
            if fault := standard.fault(outcome):
                found[pair[0]] = _with(pair[0], pair, fault)
    return found


def within_and_across(
    leaf_of: Mapping[str, str], nodes: Sequence[str], measure: Measure, floor: float, tolerance: float
) -> dict[str, str]:
    """Each of the two rounds has its own standard, since a fabric may be slower across its spines by design."""
    leaves: dict[str, list[str]] = {}
    for node in nodes:
        leaves.setdefault(leaf_of[node], []).append(node)
    if len(leaves) < 2:
        return pairs(nodes, measure, floor, tolerance)
    faults = pairs([node for own in leaves.values() for node in own[: len(own) // 2 * 2]], measure, floor, tolerance)
    sound = ([node for node in own if node not in faults] for own in leaves.values())
    in_turn = [node for row in itertools.zip_longest(*sound) for node in row if node]
    across = pairs(in_turn, measure, floor, tolerance)
    faults.update({node: f"across leaves, {fault}" for node, fault in across.items()})
    whole = {leaf for leaf, own in leaves.items() if leaf and own[1:] and faults.keys() >= set(own)}
    return {
        node: f"every node of {leaf_of[node]} is slow, so look at its switches; " * (leaf_of[node] in whole) + fault
        for node, fault in faults.items()
    }


def _with(node: str, pair: Group, fault: str) -> str:
    return f"with {next(other for other in pair if other != node)}: {fault}"
