"""The manual against the code: generated pages, ansible-doc, links, and every example."""

import importlib
import json
import re
import shlex
import subprocess

import pytest
import yaml
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from dashboards import boards
from gpuops import cli
from plugins.plugin_utils._model import _components, _settings
from plugins.plugin_utils._model._paths import COLLECTION, ROLES, load_yaml
from plugins.plugin_utils._steps import _roles
from support import reference_pages
from support.manual import PAGES, blocks, commands
from support.planning import GROUPS, plan

AT_LEAST = 3  # so that a pattern that finds nothing cannot pass


def test_the_generated_pages_and_dashboards_are_current():
    stale = [path.name for path, text in reference_pages.render().items() if path.read_text() != text]
    assert stale == [], "run bin/docs"
    assert {path: path.read_text() for path in boards.DIRECTORY.iterdir()} == boards.render(), "run bin/docs"


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("module", "plugins/modules/*.py"),
        ("filter", "plugins/filter/*.yml"),
        ("lookup", "plugins/lookup/*.py"),
        ("role", "roles/*"),
    ],
)
def test_ansible_doc_shows_every_one(kind, pattern):
    names = [f"gpuops.slurm.{path.stem}" for path in COLLECTION.glob(pattern)]
    shown = subprocess.run(
        ["ansible-doc", f"--type={kind}", *names], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    # ansible-core 2.22 warns about a collection of its own when it lists roles.
    complaints = [text for text in shown.stderr.split("[WARNING]") if text.strip() and "_protomatter" not in text]
    assert (shown.returncode, complaints) == (0, [])
    assert sorted(re.findall(r"(?m)^> [A-Z]+:? \W*(gpuops\.slurm\.\w+)", shown.stdout)) == sorted(names)


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
    assert len(links) > AT_LEAST
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name}: {link}"
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
            link
        )


def test_every_variable_that_the_manual_names_exists():
    named = {name for page in PAGES for name in re.findall(r"(?<![\w/])gpuops_\w+\b(?![*.])", page.read_text())}
    assert named - {*_settings.specs(), *_settings.RESULTS} == set()


@pytest.mark.parametrize("text", blocks("ini"))
def test_an_inventory_gives_a_plan(text, tmp_path):
    (tmp_path / "hosts.ini").write_text(text)
    inventory = InventoryManager(DataLoader(), [str(tmp_path / "hosts.ini")])
    assert inventory.hosts
    shared = {name: value for name, value in inventory.groups["all"].vars.items() if name != "gpuops_manage_slurm"}
    variables = {
        name: {key: value for group in host.get_groups() if group.name != "all" for key, value in group.vars.items()}
        | shared
        | host.vars
        for name, host in inventory.hosts.items()
    }
    groups = inventory.get_groups_dict()
    nodes = plan(groups, host_variables=variables).files.nodes
    assert len(nodes) == len(groups["slurm_compute"]) + len(groups.get("slurm_booted", []))


def check_playbook(plays):
    for play in plays:
        roles = [
            {"role": role} if isinstance(role, str) else role
            for role in play.get("roles", [play])
            if "tasks" not in play
        ]
        assert _settings.read(play.get("vars", {}))[1] == []
        for role in roles:
            options = reference_pages.roles()[role["role"].rpartition(".")[2]]["options"]
            assert role.keys() - {"role"} <= options.keys()
            assert _settings.read(role)[1] == []
        for task in play.get("tasks", ()):
            ((module, arguments),) = (item for item in task.items() if item[0] != "name")
            component = _components.declared()[module.rpartition(".")[2]]
            assert _settings.read(_roles._as_variables(component, arguments or {}))[1] == []


@pytest.mark.parametrize("role", sorted(path.name for path in ROLES.iterdir()))
def test_every_role_has_an_example_with_valid_variables(role):
    plays = yaml.safe_load(reference_pages.roles()[role]["examples"])
    assert f"gpuops.slurm.{role}" in str(plays)
    check_playbook(plays)


@pytest.mark.parametrize("text", blocks("yaml"))
def test_variables_give_a_plan(text, tmp_path):
    key = "ssh-ed25519 " + "A" * 68
    (tmp_path / "file").touch()
    text = re.sub(
        r"\{\{.*?\}\}", key, re.sub(r"\bfile: /\S+", f"file: {tmp_path}/file", text.replace("9f2c...", "9f2c" * 16))
    )
    (tmp_path / "script").write_text("#!/bin/sh\n")
    given = yaml.safe_load(re.sub(r"/srv/cluster/scripts/[\w.-]+", f"{tmp_path}/script", text))
    if isinstance(given, list):
        check_playbook(given)
        return
    facts = dict.fromkeys(
        ("head", "gpu1", "gpu2"), {"slurm_candidate": None} if "gpuops_slurm_version" in given else {}
    )
    variables = {name.removeprefix("gpuops_"): value for name, value in given.items()}
    assert len(plan({**GROUPS, "debug_nodes": ["gpu2"]}, facts=facts, **variables).files.nodes) == 2


def test_the_playbooks_and_their_variables_exist():
    examples = commands("ansible-playbook")
    assert len(examples) > AT_LEAST
    for words in examples:
        (playbook,) = (word for word in words if word.startswith("gpuops.slurm."))
        assert (COLLECTION / f"playbooks/{playbook.rpartition('.')[2]}.yml").exists()
        extra = dict(word.split("=", 1) for before, word in zip(words, words[1:]) if before == "-e")
        assert _settings.read(extra)[1] == [], shlex.join(words)


def test_gpuops_takes_the_arguments_of_every_example():
    examples = commands("gpuops")
    assert len(examples) > AT_LEAST
    for words in examples:
        arguments = [re.sub("JOB_ID|LAST_WEEKS_JOB", "7", word) for word in words[1:]]
        assert callable(cli.parse(arguments).run), json.dumps(words)


def test_every_role_of_site_has_a_tag_that_the_manual_lists():
    tasks = [task for path in COLLECTION.glob("playbooks/tasks/*.yml") for task in load_yaml(path)]
    tags = [task["tags"] for task in tasks if task["tags"] != "always"]
    table = (COLLECTION / "docs/first-cluster.md").read_text().partition("## Tags")[2].partition("##")[0]
    in_use = {tag for given in tags for tag in ([given] if isinstance(given, str) else given)}
    assert set(re.findall(r"`(\w+)`", table)) - {"site", "gpuops"} == {*in_use, "monitoring"}


def shape(options):
    return {
        name: (
            *(spec.get(key) or None for key in ("required", "default", "elements")),
            spec.get("type", "str"),
            sorted(spec.get("choices", ())),
            shape(spec.get("options") or spec.get("suboptions") or {}),
        )
        for name, spec in options.items()
    }


@pytest.mark.parametrize("path", sorted(COLLECTION.glob("plugins/modules/*.py")), ids=lambda path: path.stem)
def test_a_modules_documentation_is_its_argument_spec(path, monkeypatch):
    documentation = reference_pages.documentation_of(path)
    documented = {**reference_pages.shared_options(documentation), **(documentation.get("options") or {})}
    module = importlib.import_module(f"plugins.modules.{path.stem}")
    if path.stem == "_component":
        assert documented.keys() == {"name", "step", "options"}
    elif path.stem == "_preflight":
        assert documented.keys() == importlib.import_module("plugins.action._preflight").ActionModule._VALID_ARGS
    elif not hasattr(module, "main"):
        assert documented.keys() == {"state", *_components.declared()[path.stem].module}
        check_playbook([{"tasks": yaml.safe_load(module.EXAMPLES)}])
    elif path.stem != "_run_cached":  # which reads its arguments without Ansible

        def stop(argument_spec, **_):
            raise SystemExit(argument_spec)

        monkeypatch.setattr(module, "AnsibleModule", stop)
        with pytest.raises(SystemExit) as stopped:
            module.main()
        assert shape(documented) == shape(stopped.value.code)
