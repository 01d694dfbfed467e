"""Writes docs/variables.md from the roles' argument specs."""

import json
import re

from plugins.plugin_utils._paths import COLLECTION, ROLES, load_yaml

PATH = COLLECTION / "docs/variables.md"
INTRODUCTION = """\
# Variables

<!-- bin/docs writes this page from the roles' argument specs. -->

None is required. Set them in the inventory or with `-e`, not in a play. One that is marked cluster-wide must be the
same on all hosts, so put it in `group_vars/all`. An empty value means the default. In an INI file, write a mapping or
a list as in YAML, on one line. A value is at most 8 levels deep, and a text at most 65,536 characters long.
"""


def prose(paragraphs):
    return re.sub(r"\b[CVO]\(([^)]*)\)", r"`\1`", " ".join(paragraphs)).replace("|", r"\|")


def rows(options, prefix=""):
    for name, spec in options.items():
        kind = ", ".join(f"`{choice}`" for choice in spec.get("choices", [])) or spec["type"]
        default = "required" if spec.get("required") else ""
        if "default" in spec:
            default = f"`{spec['default'] if spec['type'] in ('str', 'path') else json.dumps(spec['default'])}`"
        yield f"| `{prefix}{name}` | {kind} | {default} | {prose(spec['description'])} |"
        yield from rows(spec.get("options", {}), f"{prefix}{name}.")


def render():
    sections = [INTRODUCTION]
    for path in sorted(ROLES.glob("*/meta/argument_specs.yml")):
        role = load_yaml(path)["argument_specs"]["main"]
        if role.get("options"):
            heading = f"## {path.parts[-3]}\n\n{role['short_description']}. {prose(role['description'])}\n"
            table = ["| Variable | Type | Default | Meaning |", "|---|---|---|---|", *rows(role["options"])]
            sections.append("\n".join([heading, *table, ""]))
    return "\n".join(sections)


if __name__ == "__main__":
    PATH.write_text(render())
