import subprocess

import pytest

from plugins.module_utils._components._nccl_inspector import _fetch, examine
from plugins.module_utils._components._slurm.plugstack import with_lines
from plugins.module_utils._shared.errors import Failure
from plugins.module_utils._system import _files, _roots

RECENT = 'const char *ncclProfiler_v5 = "NCCL_INSPECTOR_ENABLE_P2P";'


@pytest.fixture
def build(tmp_path):
    def library(source, needs=None):
        compiler = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", f"-L{tmp_path}", "-Wl,--no-as-needed", "-o"]
        if needs:
            subprocess.run([*compiler, tmp_path / needs], input=b"int unused;", check=True)
        linked = [f"-l:{needs}"] if needs else []
        subprocess.run([*compiler, tmp_path / "built.so", *linked], input=source.encode(), check=True)
        return (tmp_path / "built.so").read_bytes()

    return library


def test_a_library_is_filed_by_its_cuda_version_and_an_old_one_draws_a_warning(build):
    assert examine(build(RECENT, "libcudart.so.12"), "x") == {"directory": "cuda12", "warnings": []}
    assert "hang or crash" in examine(build("int ncclProfiler_v5 = 1;"), "x")["warnings"][0]


def test_a_wrong_library_is_refused(build):
    good = build(RECENT)
    cases = {
        "no NCCL profiler": build("extern int ncclProfiler_v5; int *other = &ncclProfiler_v5;"),
        "needs libabsent.so.1": build(RECENT, "libabsent.so.1"),
        "built for machine 21": good[:18] + b"\x15" + good[19:],
        "cut short": good[:2000],
        "no 64-bit": b"<html>Not found</html>",
    }
    for cause, content in cases.items():
        with pytest.raises(Failure, match=cause):
            examine(content, "x")


def test_a_deb_from_a_url_is_checked_and_unpacked(build, tmp_path):
    content, tree = build(RECENT), tmp_path / "tree"
    (tree / "DEBIAN").mkdir(parents=True)
    (tree / "DEBIAN/control").write_text("Package: x1\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n")
    (tree / "libnccl-profiler-inspector.so.2.30.4").write_bytes(content)
    (tree / "libnccl-profiler-inspector.so").symlink_to("libnccl-profiler-inspector.so.2.30.4")
    subprocess.run(["dpkg-deb", "--build", tree], check=True, capture_output=True)
    deb = tree.with_suffix(".deb")
    source = {"file": None, "package": None, "url": deb.as_uri(), "sha256": _files.sha256(deb)}
    assert _fetch(source)[0] == content
    with pytest.raises(Failure, match=r"tree\.deb has the SHA-256"):
        _fetch({**source, "sha256": "0" * 64})


def test_a_symlink_does_not_lead_out_of_a_jail(tmp_path):
    (tmp_path / "etc").symlink_to("/etc")
    with pytest.raises(Failure, match="leads out"):
        _roots.within(tmp_path, "/etc/slurm/plugstack.conf")


def test_plugstack_keeps_other_lines_and_ours_stays_last():
    once = with_lines("required /a.so\n", ["optional /ours.so", "required /lib/a.so"])
    moved = with_lines(once + "optional b.so\n", ["optional /ours.so"])
    assert [line for line in moved.splitlines() if line[0] != "#"] == [
        "required /a.so",
        "optional b.so",
        "optional /ours.so",
    ]
    assert with_lines(once, []) == "required /a.so\n"
    assert with_lines("required /lib/spank_pyxis.so\n", ["include /ours/spank_pyxis.*conf"]).count("pyxis") == 1
