import subprocess
import tarfile
from pathlib import Path

import yaml

from dashboards import boards
from support import variables_page

CHECKOUT = Path(__file__).parents[2]
SHIPPED = ("CHANGELOG.md", "LICENSE", "README.md", "docs", "inventories/example", "meta", "playbooks", "plugins")
SHIPPED += ("pyproject.toml", "roles", "src")


def output(*command):
    return subprocess.run(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)


def test_the_collection_holds_what_belongs_and_nothing_else(tmp_path):
    output("ansible-galaxy", "collection", "build", f"--output-path={tmp_path}")
    with tarfile.open(next(tmp_path.iterdir())) as archive:
        built = {member.name for member in archive if not member.isdir()}
    belongs = output("git", "ls-files", "--cached", "--others", "--exclude-standard", *SHIPPED).stdout.splitlines()
    assert built == {*belongs, "MANIFEST.json", "FILES.json"}


def test_the_page_of_variables_is_current():
    assert variables_page.PATH.read_text() == variables_page.render(), "run bin/docs"


def test_the_dashboards_are_current():
    assert {path: path.read_text() for path in boards.DIRECTORY.iterdir()} == boards.render(), "run bin/docs"


def test_every_module_runs_from_the_hosts_cache():
    modules, actions = ({path.stem for path in CHECKOUT.glob(f"plugins/{kind}/*.py")} for kind in ("modules", "action"))
    routed = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    assert set(routed) == modules - actions
