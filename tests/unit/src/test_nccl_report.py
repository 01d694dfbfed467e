import gzip
import json
import shutil
from pathlib import Path

import pytest

from benchmarks.recorders import Settings
from benchmarks.training import Fault, Training
from gpuops import processes
from gpuops.errors import BadInput
from gpuops.nccl import database, dumps, report

RECORDED = Path(__file__).with_name("inspector")


def named(result):
    return {(entry["host"], entry["pid"]) for entry in result["stragglers"]}


@pytest.mark.parametrize(
    ("job", "pid", "planted_ms"),
    [
        ("healthy", None, 0),
        ("healthy-with-pairs", None, 0),
        ("ring-overflow", None, 0),
        ("late-rank", 866, 80),
        ("late-rank-verbose", 983, 60),
        ("late-every-fourth-step", 1423, 150),
        ("late-rank-with-pairs", 1286, 70),
    ],
)
def test_jobs_recorded_on_a_real_gpu(gpuops, job, pid, planted_ms):
    status, result, _ = gpuops("nccl", "report", RECORDED / job, "--json")
    conclusion = "straggler" if pid else "unknown" if job == "ring-overflow" else "none"
    assert (status, result["skipped"], result["conclusion"]) == (0, 0, conclusion)
    found = [(entry["pid"], entry["late_ms"]) for entry in result["stragglers"]]
    assert found == ([(pid, pytest.approx(planted_ms, rel=0.15))] if pid else [])


def test_the_verdict_comes_first_and_a_victims_chain_is_shown(gpuops):
    output = gpuops("nccl", "report", RECORDED / "late-rank-with-pairs")[1]
    assert output.startswith("pid 1286 on vm (rank 3) is 79 ms late each step. A step takes 136 ms")
    assert "pid 1287 on vm waited among 2 ranks on 2 nodes for pid 1286 on vm." in output


def test_lost_records_are_counted_with_the_remedy(gpuops):
    output = gpuops("nccl", "report", RECORDED / "ring-overflow")[1]
    assert "Most records were lost: 204 of 268 (76%). Raise NCCL_INSPECTOR_DUMP_COLL_RING_SIZE" in output


def test_a_slow_link_names_its_host_and_no_straggler(tmp_path):
    job = Training(2, 4, 8, steps=12, layers=2, slow_host="gpu01", recording=Settings(messages="all"))
    result = report.build([job.write(tmp_path)])
    assert (result["stragglers"], [link["hosts"] for link in result["slow_links"]]) == ([], [["gpu01", "gpu05"]])


def test_waiting_does_not_count_against_bandwidth(tmp_path):
    job = Training(4, 2, 1, faults={(0, 0, 0): Fault(0.5)})
    result = report.build([job.write(tmp_path)])
    largest = max(result["bandwidth"], key=lambda row: row["bytes"])
    seconds = job.transfer_share * job.step_us / job.layers / 1e6
    assert largest["busbw_gbs"] == pytest.approx(1.5 * (25 << 20) / seconds / 1e9, rel=0.03)
    assert {row["operation"] for row in result["p2p"]} == {"Send", "Recv"}


def test_since_looks_only_at_the_end(gpuops):
    result = gpuops("nccl", "report", RECORDED / "late-rank", "--since", "2s", "--json")[1]
    assert (0 < result["records"] < 120, result["loss"]["lost"], named(result)) == (True, 0, {("vm", 866)})


@pytest.fixture
def logs(tmp_path):
    return sorted(Path(shutil.copytree(RECORDED / "late-rank", tmp_path / "job [1]'*")).iterdir())


def in_format_4_3(text):
    lines = []
    for record in map(json.loads, text.splitlines()):
        lines += [{"header": record["header"], "metadata": record["metadata"], "dump_stats": {"coll_records": 1}}]
        lines += [{"coll_perf": {**record["coll_perf"], "coll_algo": "RING"}}, {"proxy_trace": {"x": 1}}]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: "".join(json.dumps(json.loads(line), indent=2) for line in text.splitlines()).encode(),
        lambda text: json.dumps([json.loads(line) for line in text.splitlines()]).encode(),
        lambda text: text.replace('"comm_name":"unknown",', "").encode(),
        in_format_4_3,
    ],
)
def test_every_form_of_a_dump_gives_the_same_report(logs, save):
    clean = report.build([logs[0].parent])
    for number, log in enumerate(logs):
        folder = log.parent / f"step/host{number}"
        folder.mkdir(parents=True)
        (folder / "same.log").write_bytes(save(log.read_text()) if number else log.read_bytes())
        log.unlink()
    assert report.build([logs[0].parent]) == clean


@pytest.mark.parametrize("batch_bytes", [1, 100_000, database.BATCH_BYTES])
def test_each_record_keeps_its_folder_however_the_files_are_batched(tmp_path, monkeypatch, batch_bytes):
    line = min((RECORDED / "late-rank").iterdir()).read_text().splitlines()[0]
    for step in range(12):
        (tmp_path / str(step)).mkdir()
        record = {**json.loads(line), "metadata": {"hostname": "vm", "pid": step}}
        (tmp_path / f"{step}/vm.log").write_text(f"{json.dumps(record)}\n" * 100)
    monkeypatch.setattr(database, "BATCH_BYTES", batch_bytes)
    with database.load(dumps.find([tmp_path]), None) as loaded:
        found = {pid: loaded.folders[folder] for pid, folder in loaded.rows("SELECT pid, folder FROM member")}
    assert found == {step: str(tmp_path / str(step)) for step in range(12)}


def test_format_4_3_is_not_told_to_upgrade_for_lacking_a_name(tmp_path):
    for log in (RECORDED / "ring-overflow").iterdir():
        nameless = log.read_text().replace('"comm_name":"unknown",', "")
        (tmp_path / log.name).write_bytes(in_format_4_3(nameless))
    assert report.build([tmp_path])["loss"]["advice"].startswith("Raise NCCL_INSPECTOR_DUMP_COLL_RING_SIZE")


def test_what_is_unusable_is_counted(logs):
    text = logs[0].read_text()
    logs[0].write_text(text.replace(":1048576,", ":18446744073708503040,", 2)[:-100])
    logs[0].with_name("empty.log").touch()
    logs[0].with_name("core").write_bytes(b"\x7fELF\xff")
    result = report.build([logs[0].parent])
    assert (result["records"], result["skipped"], named(result)) == (157, 5, {("vm", 866)})


def test_a_cut_gzip_file_gives_what_it_has(logs):
    logs[0].write_bytes(gzip.compress(logs[0].read_bytes())[:-300])
    result = report.build([logs[0].parent])
    assert (120 < result["records"] < 160, named(result)) == (True, {("vm", 866)})


@pytest.mark.parametrize(
    ("name", "cause"), [("", "without --nccl-inspector"), ("a.log", "only one rank"), ("a.prom", "PROM_DUMP")]
)
def test_no_records_exit_2_with_the_likely_cause(gpuops, tmp_path, name, cause):
    (tmp_path / name).touch()
    status, output, errors = gpuops("nccl", "report", tmp_path, "--json")
    assert (status, output, errors.count("\n"), cause in errors) == (2, "", 1, True)


def test_names_stay_text(gpuops, logs, tmp_path):
    logs[2].write_text(logs[2].read_text().replace('"vm"', r'"<script>\u001b[2J"'))
    output = gpuops("nccl", "report", logs[0].parent, "--html", tmp_path / "page.html")[1]
    page = (tmp_path / "page.html").read_text()
    assert "<script>\\x1b[2J" in output
    assert ("<script" in page, "&lt;script&gt;" in page, "http:" in page) == (False, True, False)


def test_a_processor_that_duckdb_would_crash_on_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "PROC", tmp_path)
    (tmp_path / "cpuinfo").write_text("processor\t: 0\nflags\t\t: fpu sse4_2 avx\n")
    with pytest.raises(BadInput, match="AVX2"):
        report.build([RECORDED / "late-rank"])
    (tmp_path / "cpuinfo").write_text("processor\t: 0\nFeatures\t: fp asimd\n")
    assert named(report.build([RECORDED / "late-rank"]))
