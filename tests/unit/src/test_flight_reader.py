"""Flight Recorder's dumps are files that a job wrote."""

import gzip
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.recorders import Settings
from benchmarks.training import Fault, Training
from gpuops.nccl import report
from gpuops.nccl.flight import pickles, reader

HEALTHY = Path(__file__).with_name("flight") / "healthy"
LONG = sorted(Path(__file__).with_name("recorded").glob("pp*/*rank_[12].gz"))


@pytest.fixture
def dumps(tmp_path):
    job = Training(4, 1, 1, faults={(2, 0, 0): Fault(0.5)}, recording=Settings(inspector=False, flight=True))
    return sorted(job.write(tmp_path / "0").iterdir())


def named(result):
    return [(late["rank"], late["host"]) for late in result["stragglers"]]


def test_real_dumps_without_timing_do_not_clear_the_gpus(gpuops):
    status, result, _ = gpuops("nccl", "report", HEALTHY, "--json")
    assert (status, result["conclusion"], result["records"], result["skipped"]) == (0, "unknown", 206, 0)
    assert "TORCH_NCCL_ENABLE_TIMING=1" in result["missing"][0]


def test_the_text_names_the_line_at_which_a_late_host_went_on(gpuops, dumps):
    output = gpuops("nccl", "report", dumps[0].parent)[1]
    assert output.startswith("rank 2 on gpu00 is ")
    assert "host was late to launch" in output
    assert "/home/user1/train.py, line 49, in step" in output


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".gz", gzip.compress),
        (".json", lambda data: json.dumps(pickle.loads(data)).encode()),
        (".json", lambda data: json.dumps(pickle.loads(data), indent=2).replace("\n", "\r\n").encode("utf-8-sig")),
    ],
)
def test_every_form_of_a_dump_gives_the_same_report(dumps, suffix, save):
    clean = report.build([dumps[0].parent])
    for dump in dumps:
        dump.with_name(dump.name + suffix).write_bytes(save(dump.read_bytes()))
        dump.unlink()
    assert report.build([dumps[0].parent]) == clean


WITHOUT_LIBRARY = """
import encodings, json, pathlib, sys
from gpuops.nccl import report
from gpuops.nccl.flight import reader
from gpuops.nccl.hang import saved
confine = reader._confine
reader._confine = lambda: (confine(), sys.path.clear(), encodings.__path__.clear())
places = [pathlib.Path(sys.argv[1])]
print(json.dumps([saved.judge(places), report.build(places)]))
"""


def test_dumps_are_read_although_only_root_can_read_pythons_library(dumps):
    """As with a Python under /root. It takes a new process, since this one has imported everything."""
    packed, marked = gzip.compress(dumps[0].read_bytes()), json.dumps(pickle.loads(dumps[1].read_bytes()))
    dumps[0].write_bytes(packed)
    dumps[1].write_text(marked, encoding="utf-8-sig")
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_LIBRARY, dumps[0].parent], env=variables)
    hang, result = json.loads(output)
    assert (hang["missing"], result["skipped"], named(result)) == ([], 0, [(2, "gpu00")])


class MakesADirectory:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_dump_that_names_a_global_is_refused_and_runs_nothing(dumps):
    target = Path("/tmp", f"gpuops-test-{os.getpid()}")
    dumps[0].write_bytes(pickle.dumps({**pickle.loads(dumps[0].read_bytes()), "x": MakesADirectory(target)}, 2))
    result = report.build([dumps[0].parent])
    assert (target.exists(), result["skipped"], named(result)) == (False, 1, [(2, "gpu00")])


def endless_list(dump):
    nested = []
    for _ in range(60):
        nested = [nested, nested]
    return pickle.dumps({**dump, "entries": [{**dump["entries"][0], "profiling_name": nested}]}, 2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda dump: pickle.dumps(dump, 2)[:5000],
        lambda dump: pickle.dumps({**dump, "entries": [1]}, 2),
        lambda dump: b"\x80\x02X\x09\x00\x00\x00pg_configr\xff\xff\xff\x7f.",  # asks for a memo of 32 GB
        lambda dump: gzip.compress(pickle.dumps(dump, 2) + bytes(65 << 20), 1),
        endless_list,
    ],
)
def test_a_spoilt_dump_is_counted_and_the_others_are_read(dumps, spoil):
    dumps[0].write_bytes(spoil(pickle.loads(dumps[0].read_bytes())))
    result = report.build([dumps[0].parent])
    assert (result["skipped"], named(result)) == (1, [(2, "gpu00")])


def test_without_the_culprits_dump_nobody_is_named(dumps):
    dumps[2].unlink()
    result = report.build([dumps[0].parent])
    assert (result["conclusion"], result["missing"][0]) == ("unknown", "There is no Flight Recorder dump of 1 rank: 2.")


def test_a_dump_is_never_parsed_as_root(dumps):
    assert reader.digests(dumps[:1], lambda _: [os.geteuid()]) == [[os.geteuid() or reader.NOBODY]]


def test_a_host_is_not_named_from_a_prefix_that_a_launcher_passed_on(tmp_path):
    job = Training(16, 1, 1, faults={(12, 0, 0): Fault(0.5)}, recording=Settings(inspector=False, flight=True))
    for dump in list(job.write(tmp_path).glob("gpu01*")):
        dump.rename(dump.with_name(dump.name.replace("gpu01.task1", "gpu00.task0")))
    assert named(report.build([tmp_path])) == [(12, None)]


def test_a_job_that_hangs_is_not_cleared(tmp_path):
    job = Training(4, 1, 1, recording=Settings(inspector=False, flight=True, timing=True))
    first = sorted(job.write(tmp_path).iterdir())[0]
    assert report.build([tmp_path])["conclusion"] == "none"
    dump = pickle.loads(first.read_bytes())
    dump["entries"][-1].update(time_discovered_completed_ns=None, state="scheduled")
    first.write_bytes(pickle.dumps(dump, 2))
    os.utime(first, ns=(0, dump["entries"][-1]["time_created_ns"] + 60 * 10**9))
    assert "may hang" in report.build([tmp_path])["missing"][0]


@pytest.mark.parametrize("last", [1, 37, 200])
def test_the_end_of_a_real_ring_is_the_same_without_its_middle(last):
    shortened = 0
    for data in (gzip.decompress(path.read_bytes()) for path in LONG):
        whole, end = pickle.loads(data), pickles.load_end(data, last)
        shortened += len(end["entries"]) < len(whole["entries"])
        assert {**end, "entries": end["entries"][-last:]} == {**whole, "entries": whole["entries"][-last:]}
    assert shortened >= 8


@pytest.mark.parametrize("first_use", [10, 100, 600, 900])
def test_a_name_that_first_comes_in_the_middle_of_a_ring_is_found(first_use):
    dump = pickle.loads(gzip.decompress(max(LONG, key=os.path.getsize).read_bytes()))
    dump["entries"][first_use]["profiling_name"] = dump["entries"][-1]["profiling_name"] = "nccl:barrier"
    assert pickles.load_end(pickle.dumps(dump, 2), 200)["entries"][-200:] == dump["entries"][-200:]


def test_a_long_ring_that_is_cut_off_is_damaged(tmp_path):
    data = gzip.decompress(max(LONG, key=os.path.getsize).read_bytes())
    (tmp_path / "rank_1").write_bytes(data[:-3000])
    assert reader.digests([tmp_path / "rank_1"], lambda dump: len(dump.entries), 200) == [None]
