import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import grimp
import yaml

CHECKOUT = Path(__file__).parents[2]
SHIPPED = (
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "README.md",
    "docs",
    "inventories/example",
    "meta",
    "playbooks",
    "plugins",
)
SHIPPED += ("pyproject.toml", "roles", "src")


def output(*command):
    return subprocess.run(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)


def test_the_collection_holds_what_belongs_and_nothing_else(tmp_path):
    output("ansible-galaxy", "collection", "build", f"--output-path={tmp_path}")
    with tarfile.open(next(tmp_path.iterdir())) as archive:
        built = {member.name for member in archive if not member.isdir()}
    belongs = output("git", "ls-files", "--cached", "--others", "--exclude-standard", *SHIPPED).stdout.splitlines()
    assert built == {*belongs, "MANIFEST.json", "FILES.json"}


def test_every_module_runs_from_the_hosts_cache():
    modules, actions = ({path.stem for path in CHECKOUT.glob(f"plugins/{kind}/*.py")} for kind in ("modules", "action"))
    routed = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    assert set(routed) == modules - actions - {"_operation"}


def test_the_wheel_holds_every_file_and_its_command_works(tmp_path):
    # From a copy, since setuptools leaves its build directory beside the source.
    shutil.copytree(CHECKOUT / "src", tmp_path / "source/src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, tmp_path / "source")
    pip = (sys.executable, "-m", "pip")
    output(*pip, "wheel", "--no-deps", "--no-build-isolation", f"--wheel-dir={tmp_path}", str(tmp_path / "source"))
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    source = output("git", "ls-files", "--cached", "--others", "--exclude-standard", "src").stdout.split()
    assert packed == {name.removeprefix("src/") for name in source}

    output(*pip, "install", "--no-deps", "--no-compile", f"--target={tmp_path}/site", str(wheel))
    dumps, page = "tests/unit/src/inspector/late-rank", tmp_path / "report.html"
    command = ("env", f"PYTHONPATH={tmp_path}/site", f"{tmp_path}/site/bin/gpuops", "nccl", "report", dumps)
    assert len(json.loads(output(*command, "--json", f"--html={page}").stdout)["stragglers"]) == 1
    assert "<svg" in page.read_text()


def test_ansibles_own_modules_never_upload_into_a_home():
    """Root cannot read one that NFS squashes. Our own modules see to that themselves."""
    uploads = re.compile(r"ansible\.builtin\.(command|copy|file|reboot|systemd_service|tempfile|template|shell):")
    roles = {path.parents[1] for path in CHECKOUT.glob("roles/*/tasks/*.yml") if uploads.search(path.read_text())}
    assert roles
    assert {
        role: yaml.safe_load((role / "defaults/main.yml").read_text())["ansible_remote_tmp"] for role in roles
    } == dict.fromkeys(roles, "/tmp")
    assert not [path for path in CHECKOUT.glob("playbooks/**/*.yml") if uploads.search(path.read_text())]


def test_ansible_sends_every_operation_to_a_host_without_the_cache():
    """It sends only the files that the module imports, directly or not."""
    graph = grimp.build_graph("plugins.module_utils", "plugins.modules", "plugins.plugin_utils", cache_dir=None)
    sent = graph.find_upstream_modules("plugins.modules._operation")
    steps = graph.find_children("plugins.plugin_utils._steps")
    used = {name for step in steps for name in graph.find_modules_directly_imported_by(step) if "module_utils" in name}
    assert len(used) > 30
    assert used - sent == set()
