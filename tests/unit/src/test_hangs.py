"""gpuops nccl hang on real recordings and on simulated jobs, and the causes that gpuops job finds in an output."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import pytest

from benchmarks import hangs
from gpuops import errors_in_output, output
from gpuops.errors import Failure
from gpuops.jobs import cause, waiting
from gpuops.jobs.queue import Entry
from gpuops.jobs.said import Said
from gpuops.nccl.hang import ras, saved

RECORDED = Path(__file__).with_name("hangs")
PLANTED = json.loads((RECORDED / "answers.json").read_text())
CAUSES = {
    "gpu-1-timing": "gpu",
    "host-1": "host",
    "subhost-3": "host",
    "kill-0": "died",
    "kill-2-torchrun": "died",
    "oom-3-torchrun": "died",
    "oomcaught-1": "skipped",
    "skip-2": "skipped",
    "subskip-1": "skipped",
    "size-3": "mismatch",
    "p2pnorecv-2": "unmatched",
}


@pytest.fixture
def hang(gpuops):
    def run(folder):
        status, answer, errors = gpuops("nccl", "hang", folder, "--json")
        assert status == 0, errors
        return answer["conclusion"], [(its["rank"], its["cause"]) for its in answer["culprits"]]

    return run


@pytest.mark.parametrize("name", CAUSES)
def test_the_planted_rank_is_named_alone(hang, name):
    assert hang(RECORDED / name) == ("culprit", [(PLANTED[name]["culprit_rank"], CAUSES[name])])


def test_a_stuck_gpu_without_timing_is_unknown_and_healthy_jobs_are_none(hang):
    assert hang(RECORDED / "gpu-3") == ("unknown", [])
    healthy = [
        RECORDED / "healthy",
        *(RECORDED.with_name("recorded") / name for name in ("pp-data-2-100", "moe-gpu-0-80")),
    ]
    assert {hang(folder)[0] for folder in healthy} == {"none"}


@pytest.mark.parametrize("name", [*CAUSES, "gpu-3"])
def test_no_lost_or_cut_file_blames_an_innocent_rank_or_clears_the_job(hang, tmp_path, name):
    files = sorted(path.name for path in (RECORDED / name).iterdir())
    of_rank = ([file for file in files if f"rank{rank}" in file.replace("_", "")] for rank in range(4))
    logs, dumps = ([file for file in files if word in file] for word in ("stderr", "trace"))
    losses = [*([file] for file in files), *of_rank, logs, dumps]
    for number, (lost, cut) in enumerate([*((lost, []) for lost in losses), *(([], [dump]) for dump in dumps)]):
        shutil.copytree(RECORDED / name, folder := tmp_path / str(number), ignore=lambda *_, lost=lost: lost)
        for file in cut:
            (folder / file).write_bytes(gzip.decompress((folder / file).read_bytes())[:3000])
        conclusion, culprits = hang(folder)
        assert conclusion != "none", (lost, cut)
        assert {rank for rank, _ in culprits} <= {PLANTED[name]["culprit_rank"]}, (lost, cut)


@pytest.mark.parametrize("name", ["host-1", "kill-2-torchrun", "oom-3-torchrun", "kill-0"])
def test_one_output_file_with_labels_and_windows_line_ends_gives_the_same(hang, tmp_path, name):
    shutil.copytree(RECORDED / name, folder := tmp_path / "job", ignore=shutil.ignore_patterns("*stderr*"))
    texts = (gzip.decompress(path.read_bytes()).decode() for path in sorted((RECORDED / name).glob("*stderr*")))
    lines = "".join(texts).splitlines()
    (folder / "slurm-7.out").write_text("".join(f"0: {line}\r\n" for line in lines), "utf-8-sig")
    assert hang(folder) == hang(RECORDED / name)


@pytest.mark.parametrize("fault", hangs.FAULTS)
def test_waits_are_followed_across_groups_in_a_larger_job(hang, tmp_path, fault):
    hangs.write(tmp_path / "job", 32, fault, 21, entries=30)
    assert hang(tmp_path / "job") == ("culprit", [(21, fault)])


def test_a_dump_that_is_no_plain_data_is_a_gap(hang, tmp_path):
    shutil.copytree(RECORDED / "gpu-3", folder := tmp_path / "job")
    (folder / "nccl_trace_rank_1.gz").write_bytes(pickle.dumps({"pg_config": Path.touch}))
    assert hang(folder) == ("unknown", [])


def test_nccls_own_answer_is_read_although_it_is_not_json():
    remarks = ras.remarks(ras.parse(gzip.decompress((RECORDED / "ras.json.gz").read_bytes()).decode()))
    assert next(remarks) == "NCCL says that its rank 0 (127.0.0.1, pid 2078) does not answer."


def judged(lines, **facts):
    said = Said(errors_in_output.scan(lines), ["slurm-1.out"])
    return cause.of(cause.Run(Entry(1, facts.pop("state", "FAILED"), exit="1:0"), said, **facts))


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("oom-3-torchrun", "gpu-oom", "on rank 3"),
        ("kill-2-torchrun", "application", "signal 9"),
        ("host-1", "hang", "waited"),
    ],
)
def test_the_first_error_counts_wherever_it_was_printed(name, expected, words):
    texts = (gzip.decompress(path.read_bytes()).decode() for path in sorted((RECORDED / name).glob("*stderr*")))
    found = judged("".join(texts).splitlines())
    assert (found.cause, words in found.summary) == (expected, True)


@pytest.mark.parametrize("name", ["taken", "read-only"])
def test_a_job_that_our_pipe_ended_is_not_blamed_for_it(name):
    """PyTorch 2.11 on a GPU: under torchrun another process made the pipe first, and alone /dev/shm was read-only."""
    output = gzip.decompress((RECORDED / f"pipe-{name}.stderr.gz").read_bytes()).decode()
    ours, own = (judged(text.splitlines()) for text in (output, output.replace("/dev/shm/gpuops-", "/tmp/own-")))
    assert ("not at fault" in ours.summary, "TORCH_NCCL_DEBUG_INFO_PIPE_FILE" in ours.next) == (True, True)
    assert ("named pipe /tmp/own-" in own.summary, "not at fault" in own.summary) == (True, False)


@pytest.mark.parametrize("after", [["step 1 loss 2"] * 500, ["[rank1]: KeyError: 'lr'"]], ids=["runs on", "fails"])
@pytest.mark.parametrize("prefix", ["", "(Worker pid=7) "])
def test_our_pipe_is_named_whatever_the_other_programs_do(after, prefix):
    lines = gzip.decompress((RECORDED / "pipe-taken.stderr.gz").read_bytes()).decode().splitlines()
    summary = judged([*(prefix + line for line in lines), *after]).summary
    assert ("not at fault" in summary, "KeyError" in summary) == (True, len(after) == 1)


def test_an_error_that_the_program_got_over_is_not_the_cause():
    found = judged(["RuntimeError: CUDA out of memory", *["step"] * 500, "KeyError: 'lr'"])
    assert (found.cause, "KeyError" in found.summary) == ("application", True)


def test_a_rank_that_was_restarted_has_got_over_its_error():
    old = ["[rank1]: RuntimeError: CUDA out of memory"]
    assert judged([*old, *["step"] * 250]).cause == "gpu-oom"
    assert "KeyError" in judged([*old, *["step"] * 500, "[rank0]: KeyError: 'lr'"]).summary


@pytest.mark.parametrize(
    "harmless",
    ["rm: cannot remove 'x': No such file or directory", "wandb: WARNING Connection reset by peer, retrying"],
)
def test_a_harmless_line_is_not_the_first_error(harmless):
    found = judged([harmless, "KeyError: 'lr'"])
    assert (found.cause, "KeyError" in found.summary) == ("application", True)


def test_the_shells_error_counts_if_there_is_no_other():
    assert "torchrun: command not found" in judged(["job.sh: line 3: torchrun: command not found"]).summary


@pytest.mark.parametrize(
    ("fault", "line", "expected"),
    [
        ("port mlx5_0:1 is DOWN", "RuntimeError: NCCL error: ncclRemoteError", "hardware"),
        ("port mlx5_0:1 is DOWN", "KeyError: 'lr'", "application"),
        ("GPU 0 is slowed by the hardware because it is too hot", "", "application"),
    ],
)
def test_a_mild_fault_explains_only_what_it_can_cause(fault, line, expected):
    assert judged([line], faults=[cause.Fault("gpu01", fault, fatal=False)]).cause == expected


def test_dumps_from_long_before_a_jobs_failure_do_not_clear_it():
    written = max(path.stat().st_mtime for path in (RECORDED / "healthy").iterdir())
    answers = [saved.judge([RECORDED / "healthy"], [], failed_at=end) for end in (None, written + 3600)]
    assert [answer["conclusion"] for answer in answers] == ["none", "unknown"]


def test_a_fault_explains_a_failure_but_no_cancellation_and_a_silent_node_explains_nothing():
    faults = [cause.Fault("gpu01", "Xid 79")]
    found = [judged([], faults=faults), judged([], faults=faults, state="CANCELLED"), judged([], silent=["gpu01"])]
    assert [(its.cause, its.who) for its in found] == [
        ("hardware", "site"),
        ("cancelled", "nobody"),
        ("unknown", "site"),
    ]


@pytest.mark.parametrize(
    ("reason", "who"),
    [
        ("QOSMaxGRESPerJob", "user"),
        ("QOSMaxGRESPerUser", "nobody"),
        ("AssocGrpGRESMinutes", "site"),
        ("AssocGrpGRESRunMinutes", "nobody"),
        ("MaxMemPerLimit", "user"),
        ("ReqNodeNotAvail, May be reserved for other job", "nobody"),
        ("Novel", "nobody"),
    ],
)
def test_who_must_act_for_a_pending_job(reason, who):
    assert waiting.explain(reason)[2] == who


def test_a_run_has_only_its_own_part_of_a_shared_file(tmp_path):
    (path := tmp_path / "out").write_text("earlier\n")
    starts = output.ends_of([str(path)])
    path.write_text("earlier\nours\n")
    ends = output.ends_of([str(path)])
    path.write_text("earlier\nours\nlater\n")
    assert output.lines_of(str(path), starts, ends) == ["ours"]
    path.write_text("truncated by this run\n")
    assert output.lines_of(str(path), starts, {}) == ["truncated by this run"]
    with pytest.raises(Failure, match="overwritten"):
        output.lines_of(str(path), starts, ends)
