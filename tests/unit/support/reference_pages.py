"""Writes the reference pages of docs/ from the argument specs, the plugins' documentation and the alert rules."""

import ast
import functools
import json
import re

import yaml

from plugins.doc_fragments._component import ModuleDocFragment
from plugins.plugin_utils._paths import COLLECTION, ROLES, load_yaml

VARIABLES = """\
# Variables

<!-- bin/docs writes this page from the roles' argument specs. -->

None is required. Set them in the inventory or with `-e`, not in a play. One that is marked cluster-wide must be the
same on all hosts, so put it in `group_vars/all`. An empty value means the default. In an INI file, write a mapping or
a list as in YAML, on one line. A value is at most 8 levels deep, and a text at most 65,536 characters long.
"""
MODULES = """\
# Modules, filters and lookups

<!-- bin/docs writes this page from their documentation. -->

Each is `gpuops.slurm.NAME`, and `ansible-doc` shows it with examples and results. `slurm_node`, `slurm_accounts` and
the filters are meant for your own playbooks. The others are the roles' tools, and mostly need the playbook `preflight`.
"""
ALERTS = """\
# Alerts

<!-- bin/docs writes this page from the rules. -->

The conditions are in [alerts.yml](../roles/prometheus/files/alerts.yml), and [Monitoring](monitoring.md#alerts) says
how to get them delivered. For a drained node, see [the drain reasons](job-hooks.md#when-a-check-fails).
"""
LABEL = re.compile(r"\{\{ *(?:\$labels\.(\w+))?.*?\}\}")


def prose(paragraphs):
    text = paragraphs if isinstance(paragraphs, str) else " ".join(paragraphs)
    text = re.sub(r"\bB\(([^)]*)\)", r"**\1**", re.sub(r"\b[CVOMP]\(([^)#]*)[^)]*\)", r"`\1`", text))
    return text.replace("|", r"\|")


def rows(options, prefix=""):
    for name, spec in options.items():
        kind = ", ".join(f"`{choice}`" for choice in spec.get("choices", [])) or spec["type"]
        default = "required" if spec.get("required") else ""
        if spec.get("default", "") != "":
            default = f"`{spec['default'] if spec['type'] in ('str', 'path') else json.dumps(spec['default'])}`"
        yield f"| `{prefix}{name}` | {kind} | {default} | {prose(spec['description'])} |"
        yield from rows(spec.get("options") or spec.get("suboptions") or {}, f"{prefix}{name}.")


def section(title, documentation, column, note=""):
    heading = f"## {title}\n\n{documentation['short_description']}. {prose(documentation['description'])}{note}\n"
    table = [f"| {column} | Type | Default | Meaning |", "|---|---|---|---|", *rows(documentation.get("options") or {})]
    return "\n".join([heading, *table, ""] if table[2:] else [heading])


def variables():
    roles = {
        path.parts[-3]: load_yaml(path)["argument_specs"]["main"] for path in ROLES.glob("*/meta/argument_specs.yml")
    }
    return [
        VARIABLES,
        *(section(name, roles[name], "Variable") for name in sorted(roles) if roles[name].get("options")),
    ]


def documentation_of(path):
    if path.suffix == ".yml":
        return load_yaml(path)["DOCUMENTATION"]
    assignments = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign))
    return yaml.safe_load(next(node.value.value for node in assignments if node.targets[0].id == "DOCUMENTATION"))


@functools.cache
def fragments():
    return {name: yaml.safe_load(text)["options"] for name, text in vars(ModuleDocFragment).items() if name.isupper()}


def shared_options(documentation):
    used = (name.rpartition(".")[2].upper() for name in documentation.get("extends_documentation_fragment", []))
    return {option: spec for name in used for option, spec in fragments().get(name, {}).items()}


def modules():
    shared = {name: spec for options in fragments().values() for name, spec in options.items()}
    common = {"short_description": "Several modules take these", "description": "Each says which.", "options": shared}
    sections = [MODULES, section("Shared options", common, "Option")]
    for pattern, kind in (("modules/*.py", ""), ("filter/*.yml", " (filter)"), ("lookup/*.py", " (lookup)")):
        for path in sorted(COLLECTION.glob(f"plugins/{pattern}")):
            documentation = documentation_of(path)
            options = ", ".join(f"`{option}`" for option in shared_options(documentation))
            sections.append(
                section(path.stem + kind, documentation, "Option", options and f" Shared options: {options}.")
            )
    return sections


def alerts():
    rules = [rule for group in load_yaml(ROLES / "prometheus/files/alerts.yml")["groups"] for rule in group["rules"]]
    cells = (
        (
            f"`{rule['alert']}`",
            rule["labels"]["severity"],
            rule.get("for", ""),
            *map(rule["annotations"].get, ("summary", "action")),
        )
        for rule in rules
    )
    table = ["| Alert | Severity | After | Says | What to do |", "|---|---|---|---|---|"]
    table += ["| " + " | ".join(prose(LABEL.sub(_label, cell)) for cell in row) + " |" for row in cells]
    return [ALERTS, "\n".join([*table, ""])]


def _label(match):
    return {"gpu": "N", "xid": "X"}.get(match[1]) or (match[1] or "n").upper()


def render():
    pages = {"variables": variables(), "modules": modules(), "alerts": alerts()}
    return {COLLECTION / f"docs/{name}.md": "\n".join(sections) for name, sections in pages.items()}


if __name__ == "__main__":
    for page, content in render().items():
        page.write_text(content)
