"""Reads a YAML file as nodes, which keep their lines and their text.

Loaded as values, an unquoted 12:00:00 would already be 43200.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from .. import text
from ..errors import BadInput

MAX_MB, MAX_DEPTH, MAX_VALUES = 1, 32, 20_000
NULL, MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read(path: str) -> MappingNode:
    content = text.read(path, MAX_MB)
    try:
        _check_size(content)
        documents = [node for node in yaml.compose_all(content, _LOADER) if not is_null(node)]
        if len(documents) != 1 or not isinstance(root := documents[0], MappingNode):
            raise BadInput(f"{path} must hold one YAML mapping, with sections such as slurm and benchmark")
        _check_keys(root)
        data(root)  # refuses unknown tags, and resolves merge keys in place
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        tab = mark and "\t" in content.split("\n")[mark.line : mark.line + 1][0][: mark.column + 1]
        why = "YAML allows no tab in indentation" if tab else error.problem
        raise BadInput(f"{path}:{mark.line + 1 if mark else 1}: {why}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    return root


def _refuse(why: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=why, problem_mark=mark)


def _check_size(content: str) -> None:
    """Before anything is built, and with each alias counted as what it stands for."""
    count = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # values and depth
    unclosed: list[list[Any]] = []  # anchor, the count before it, and the deepest level inside it
    for event in yaml.parse(content, _LOADER):
        depth = len(unclosed)
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, before, depth = unclosed.pop()
            anchored[anchor] = count - before, depth - len(unclosed)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in unclosed):
                raise _refuse(f"the alias *{event.anchor} is inside its own anchor", event.start_mark)
            values, levels = anchored.get(event.anchor, (1, 0))
            count, depth = count + values, depth + levels
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append([event.anchor, count, depth + 1])
            count += 1
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1 + len(event.value) // 100, 0
            count += anchored[event.anchor][0]
        if unclosed:
            unclosed[-1][2] = max(unclosed[-1][2], depth)
        if depth > MAX_DEPTH:
            raise _refuse(f"this is nested more than {MAX_DEPTH} levels deep", event.start_mark)
        if count > MAX_VALUES:
            raise _refuse(f"with its aliases expanded, the file has more than {MAX_VALUES:,} values", event.start_mark)


def _check_keys(node: Node) -> None:
    if isinstance(node, SequenceNode):
        for item in node.value:
            _check_keys(item)
    elif isinstance(node, MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise _refuse("a key must be plain text", key.start_mark)
            if key.value in lines and key.tag != MERGE:
                raise _refuse(f"duplicate key {key.value}; it is on line {lines[key.value]} too", key.start_mark)
            lines[key.value] = line(key)
            _check_keys(value)


def line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def is_null(node: Node) -> bool:
    return bool(node.tag == NULL)


def entries(node: Node | None) -> dict[str, tuple[Node, Node]]:
    """A mapping's key and value nodes, by the key's text."""
    return {key.value: (key, value) for key, value in node.value} if isinstance(node, MappingNode) else {}


def scalars(node: Node, name: str) -> Iterator[tuple[str, ScalarNode]]:
    """Every single value below a node, with its dotted name."""
    if isinstance(node, ScalarNode):
        yield name, node
    for item in node.value if isinstance(node, SequenceNode) else ():
        yield from scalars(item, name)
    for key, (_, value) in entries(node).items():
        yield from scalars(value, f"{name}.{key}")


def data(node: Node) -> Any:
    return yaml.constructor.SafeConstructor().construct_document(node)


def as_text(node: Node) -> str:
    """YAML that loads as the node would."""
    return str(yaml.safe_dump(data(node), sort_keys=False, allow_unicode=True))
