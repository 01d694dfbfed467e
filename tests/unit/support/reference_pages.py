"""Writes what is generated from the argument specs, the plugins' documentation and the alert rules."""

import ast
import functools
import json
import re
import textwrap

import yaml

from plugins.doc_fragments._common import ModuleDocFragment
from plugins.plugin_utils._model._paths import COLLECTION, ROLES, load_yaml

VARIABLES = """\
# Variables

<!-- bin/docs writes this page from the roles' argument specs. -->

None is required. Set them wherever Ansible allows: in the inventory, in a play, as a role's parameters, or with `-e`.
A variable that is marked cluster-wide must have the same value on all hosts, so put it in `group_vars/all`.
An empty value means the default. In an INI file, write a mapping or a list as in YAML, on one line. A value may be at
most 8 levels deep, and a text at most 65,536 characters long.
"""
MODULES = """\
# Modules, filters and lookups

<!-- bin/docs writes this page from their documentation. -->

Each is called `gpuops.slurm.NAME`, and `ansible-doc` shows it with examples and results. Modules whose names start with
an underscore are private, and are not listed here.
"""
ALERTS = """\
# Alerts

<!-- bin/docs writes this page from the rules. -->

The conditions are in [alerts.yml](../roles/prometheus/files/alerts.yml), and [Monitoring](monitoring.md#alerts) says
how to get them delivered. For a drained node, see [the drain reasons](job-hooks.md#when-a-check-fails).
"""
TYPES = '''\
"""The type of each setting, for mypy. bin/docs writes this file from the roles' argument specs."""

from __future__ import annotations

from typing import Any


class Variables:
'''
PYTHON_TYPES = {"str": "str", "path": "str", "bool": "bool", "int": "int", "dict": "dict[str, Any]"}
UPLOADS = re.compile(r"ansible\.builtin\.(command|copy|file|reboot|systemd_service|tempfile|template|shell):")
REMOTE_TMP = """\
# For Ansible's own modules. Its default is in the login user's home, which root cannot read where NFS squashes it.
ansible_remote_tmp: /tmp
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
        scope = " Cluster-wide." if spec.get("context", {}).get("cluster_wide") else ""
        yield f"| `{prefix}{name}` | {kind} | {default} | {prose(spec['description'])}{scope} |"
        yield from rows(spec.get("options") or spec.get("suboptions") or {}, f"{prefix}{name}.")


def section(title, documentation, column):
    heading = f"## {title}\n\n{documentation['short_description']}. {prose(documentation['description'])}\n"
    table = [f"| {column} | Type | Default | Meaning |", "|---|---|---|---|", *rows(documentation.get("options") or {})]
    return "\n".join([heading, *table, ""] if table[2:] else [heading])


@functools.cache
def roles():
    paths = sorted(ROLES.glob("*/meta/argument_specs.yml"))
    return {path.parts[-3]: load_yaml(path)["argument_specs"]["main"] for path in paths}


def variables():
    return [VARIABLES, *(section(name, spec, "Variable") for name, spec in roles().items() if spec.get("options"))]


def readme(role, spec):
    path = ROLES / role / "component.yml"
    component = load_yaml(path) if path.exists() else {}
    others = ", ".join(f"`{name}`" for name in (*component.get("needs", ()), *component.get("uses", ())))
    notes = [
        "It needs [our inventory groups](../../docs/first-cluster.md)." * component.get("needs_groups", False),
        others and f"It also sets up these roles, which it builds on: {others}.",
        f"[The reference](../../docs/variables.md#{role}) lists its variables." * bool(spec.get("options")),
        "[Using one role](../../docs/one-role.md) has the rules that all roles share.",
    ]
    about = textwrap.fill(
        f"{prose(spec['short_description'])}. {prose(spec['description'])}", 120, break_on_hyphens=False
    )
    heading = f"# gpuops.slurm.{role}\n\n<!-- bin/docs writes this page from meta/argument_specs.yml. -->"
    return "\n\n".join([heading, about, f"```yaml\n{spec['examples']}```", "\n".join(filter(None, notes))]) + "\n"


def defaults(role, spec):
    """A variable without a default is a comment, since Ansible's own check refuses a null."""
    lines = ["---", "# bin/docs writes this file from meta/argument_specs.yml, which describes each variable."]
    for name, option in (spec.get("options") or {}).items():
        value = json.dumps(option.get("default"))
        gap = "\n  " if len(name + value) > 118 else " "
        lines.append(f"{name}:{gap}{value}" if "default" in option else f"# {name}:")
    uploads = any(UPLOADS.search(path.read_text()) for path in (ROLES / role).glob("tasks/*.yml"))
    return "\n".join([*lines, REMOTE_TMP * uploads])


def types():
    def of(spec):
        kind = f"list[{PYTHON_TYPES[spec['elements']]}]" if spec["type"] == "list" else PYTHON_TYPES[spec["type"]]
        return kind if "default" in spec else f"{kind} | None"

    options = (item for spec in roles().values() for item in (spec.get("options") or {}).items())
    return TYPES + "".join(f"    {name[7:]}: {of(spec)}\n" for name, spec in options if name.startswith("gpuops_"))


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
    sections = [MODULES]
    for pattern, kind in (("modules/[!_]*.py", ""), ("filter/*.yml", " (filter)"), ("lookup/*.py", " (lookup)")):
        for path in sorted(COLLECTION.glob(f"plugins/{pattern}")):
            documentation = documentation_of(path)
            documentation["options"] = {**(documentation.get("options") or {}), **shared_options(documentation)}
            sections.append(section(path.stem + kind, documentation, "Option"))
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
    return {
        **{COLLECTION / f"docs/{name}.md": "\n".join(sections) for name, sections in pages.items()},
        **{ROLES / role / "README.md": readme(role, spec) for role, spec in roles().items()},
        **{ROLES / role / "defaults/main.yml": defaults(role, spec) for role, spec in roles().items()},
        COLLECTION / "plugins/plugin_utils/_model/_variables.py": types(),
    }


if __name__ == "__main__":
    for page, content in render().items():
        page.parent.mkdir(exist_ok=True)
        page.write_text(content)
