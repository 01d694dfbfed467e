"""Who is named, who is not, and when the records cannot tell: on recorded training, and on simulated."""

import json
import shutil
from pathlib import Path

import pytest

from benchmarks.recorders import Settings
from benchmarks.training import Fault, Training, drawn
from gpuops.nccl import report, rhythm

RECORDED = Path(__file__).with_name("training")
ANSWERS = json.loads((RECORDED / "answers.json").read_text())
BOTH_RECORDED = RECORDED.with_name("recorded")
WITH_FLIGHT = json.loads((BOTH_RECORDED / "answers.json").read_text())
FLIGHT, TIMED = Settings(inspector=False, flight=True), Settings(inspector=False, flight=True, timing=True)
BOTH, BATCHED = Settings(flight=True), Settings(flight=True, timing=True, batched=True)


def jobs_with(evidence):
    return [name for name, answer in ANSWERS.items() if answer["evidence"] == evidence]


def ranks(entries):
    return {entry["rank"] for entry in entries}


def simulated(job, tmp_path, **options):
    return report.build([job.write(tmp_path)], **options)


@pytest.mark.parametrize("name", jobs_with("whole"))
def test_with_whole_evidence_the_planted_rank_is_named_alone_and_sized(name):
    result, answer = report.build([RECORDED / name]), ANSWERS[name]
    found = [(late["pid"], late["rank"], late["late_ms"], late["times_late"]) for late in result["stragglers"]]
    size, times = pytest.approx(answer["delay_ms"], rel=0.15), pytest.approx(answer["times"], abs=3)
    assert found == ([(answer["pid"], answer["culprit_rank"], size, times)] if answer["pid"] else [])
    assert result["conclusion"] == ("straggler" if answer["pid"] else "none")
    assert result["step_ms"] == pytest.approx(answer["median_step_ms"], rel=0.2)


@pytest.mark.parametrize("name", jobs_with("partial"))
def test_with_partial_evidence_the_text_says_what_is_missing_and_how_to_get_it(name):
    result = report.build([RECORDED / name])
    assert (result["conclusion"], result["stragglers"]) == ("unknown", [])
    assert all(words in " ".join(result["verdict"]) for words in ("cannot tell", "all-to-all", "Flight Recorder"))


@pytest.mark.parametrize("name", [name for name in WITH_FLIGHT if name != "moe-gpu-0-80"])
def test_with_flight_recorder_the_planted_rank_is_named_alone_with_its_side(name):
    result, answer = report.build([BOTH_RECORDED / name]), WITH_FLIGHT[name]
    found = [(late["rank"], late["side"], late["late_ms"]) for late in result["stragglers"]]
    planted = answer["culprit_rank"], answer["side"], pytest.approx(answer["delay_ms"], rel=0.15)
    assert (result["conclusion"], found) == (("straggler", [planted]) if answer["pid"] else ("none", []))


def test_a_slow_expert_needs_flight_recorders_timing():
    result = report.build([BOTH_RECORDED / "moe-gpu-0-80"])
    assert (result["conclusion"], "TORCH_NCCL_ENABLE_TIMING=1" in result["missing"][-1]) == ("unknown", True)


def test_a_rank_that_waited_unrecorded_is_only_a_suspect():
    assert ranks(report.build([RECORDED / "ppdp-data-1"])["suspects"]) == {3}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ddp-ckpt-0", {"pattern": "periodic", "every_steps": 10, "cost_share": pytest.approx(0.42, abs=0.03)}),
        ("tpdp-gc-1", {"pattern": "periodic", "every_steps": 8, "rank_inferred": True}),
        ("ddp-half-3", {"pattern": "steady", "since_step": pytest.approx(20, abs=1), "side": None}),
    ],
)
def test_how_often_and_since_when(name, expected):
    (late,) = report.build([RECORDED / name])["stragglers"]
    assert {key: late[key] for key in expected} == expected


def test_verbose_records_show_that_the_host_was_late():
    (late,) = report.build([RECORDED.with_name("inspector") / "late-rank-verbose"])["stragglers"]
    assert late["side"] == "host"


@pytest.mark.parametrize("gone", [0, 2])
def test_a_rank_without_records_is_never_replaced_by_its_victim(tmp_path, gone):
    files = sorted(Path(shutil.copytree(RECORDED / "tpdp-gc-1", tmp_path / "job")).iterdir())
    files[1].unlink()  # the culprit's
    files[gone].unlink()
    assert report.build([tmp_path])["conclusion"] == "unknown"


def test_a_healthy_job_whose_one_file_is_cut_short_is_not_called_healthy(tmp_path):
    cut = sorted(Path(shutil.copytree(RECORDED / "fsdp-none", tmp_path / "job")).iterdir())[1]
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    assert report.build([tmp_path])["conclusion"] == "unknown"


@pytest.mark.parametrize(
    ("job", "side"),
    [
        # With time to spare for its buckets, one delay makes the others wait in each of them.
        (Training(8, 1, 1, layers=8, faults={(5, 0, 0): Fault(0.08)}, recording=BOTH), "host"),
        (Training(8, 1, 1, transfer_share=1.2, slice_us=9000, faults={(5, 0, 0): Fault(0.2)}), None),
        (Training(4, 1, 2, sharded=True, faults={(1, 0, 1): Fault(0.3, gpu=True)}, recording=BOTH), "gpu"),
        (Training(4, 1, 4, steps=60, faults={(2, 0, 3): Fault(3, every=50)}, recording=BOTH), "host"),
        (Training(4, 1, 2, faults={(0, 0, 1): Fault(0.2)}, recording=Settings(lost=0.1)), None),
        (Training(2, 2, 4, faults={(1, 1, 2): Fault(0.3, gpu=True)}, recording=Settings(messages="none")), None),
        (Training(2, 2, 2, faults={(1, 0, 1): Fault(0.3)}, recording=Settings(messages="all")), None),
        (Training(8, 1, 1, steps=120, norm_every=20, transfer_share=1.2, faults={(5, 0, 0): Fault(0.2)}), None),
        (Training(1, 4, 1, faults={(0, 2, 0): Fault(1, every=8, gpu=True)}, recording=TIMED), None),
        (Training(1, 8, 1, faults={(0, 0, 0): Fault(0.5)}, recording=FLIGHT), "host"),
        (Training(1, 8, 1, faults={(0, 5, 0): Fault(0.4, gpu=True)}, recording=TIMED), "gpu"),
        (Training(1, 4, 1, faults={(0, 2, 0): Fault(0.6)}, recording=BATCHED), "host"),
        (Training(1, 4, 1, faults={(0, 1, 0): Fault(0.6, gpu=True)}, recording=BATCHED), "gpu"),
        (Training(2, 4, 1, faults={(1, 0, 0): Fault(1.5, every=8)}, recording=BOTH), "host"),
        (Training(8, 1, 1, experts=True, faults={(3, 0, 0): Fault(0.4, first=20)}, recording=BOTH), "host"),
        (Training(8, 1, 1, experts=True, faults={(3, 0, 0): Fault(0.3, gpu=True)}, recording=TIMED), "gpu"),
    ],
)
def test_the_root_cause_and_nobody_else(job, side, tmp_path):
    (late,), (fault,) = simulated(job, tmp_path)["stragglers"], job.faults.values()
    assert ({late["rank"]}, late["side"]) == (job.culprits, side)
    assert 0.5 < late["late_ms"] * 1000 / (fault.share * job.step_us) < 2


def test_a_lesser_straggler_is_named_beside_a_greater(tmp_path):
    job = Training(4, 1, 4, faults={(0, 0, 1): Fault(0.4), (2, 0, 3): Fault(0.15, gpu=True)})
    assert [late["rank"] for late in simulated(job, tmp_path)["stragglers"]] == [1, 11]


@pytest.mark.parametrize(
    "job",
    [
        Training(8, 1, 1, layers=24, speed_spread=0.008),  # waits in 24 buckets do not add up
        Training(8, 1, 1, step_us=150_000, faults={(2, 0, 0): Fault(0.09)}),  # under 15 ms, and a tenth of a step
        Training(8, 1, 1, faults={(rank, 0, 0): Fault(0.5) for rank in range(8)}),
        Training(8, 1, 1, faults={(rank, 0, 0): Fault(1, every=7 + rank % 3, first=rank) for rank in range(8)}),
        Training(4, 1, 4, sharded=True, pauses=0.02, recording=BOTH),
        Training(2, 4, 1, recording=TIMED),
        # Its first stage computes the last microbatch with no operation under way.
        Training(1, 2, 1, microbatches=2, norm_every=1000, recording=TIMED),
    ],
)
def test_no_straggler(job, tmp_path):
    assert simulated(job, tmp_path)["conclusion"] == "none"


@pytest.mark.parametrize(
    "job",
    [
        Training(2, 2, 1, faults={(1, 0, 0): Fault(0.4)}, recording=Settings(messages="none")),
        Training(8, 1, 1, experts=True, faults={(3, 0, 0): Fault(0.4)}),
        Training(
            8, 1, 1, experts=True, faults={(3, 0, 0): Fault(0.4)}, recording=Settings(messages="none", flight=True)
        ),
        Training(1, 4, 1, faults={(0, 2, 0): Fault(0.4, gpu=True)}, recording=BOTH),
        Training(8, 1, 1, faults={(3, 0, 0): Fault(0.4, gpu=True)}, recording=FLIGHT),
        Training(8, 1, 1, faults={(rank, 0, 0): Fault(0.5) for rank in range(5)}),
        Training(4, 1, 1, faults={(1, 0, 0): Fault(100, every=25), (2, 0, 0): Fault(150, every=30)}),
        Training(1, 2, 1, faults={(0, 1, 0): Fault(0.1, gpu=True)}, recording=TIMED),
    ],
)
def test_thin_evidence_clears_nobody_and_blames_no_other(job, tmp_path):
    result = simulated(job, tmp_path)
    assert result["conclusion"] == "unknown" or ranks(result["stragglers"]) == job.culprits


def test_a_ring_that_has_wrapped_clears_only_the_time_that_it_holds(tmp_path):
    job = Training(2, 1, 2, steps=200, recording=TIMED)
    assert "kept only the last" in simulated(job, tmp_path)["missing"][0]
    assert report.build([tmp_path], since_seconds=20)["conclusion"] == "none"


def test_the_hosts_clocks_do_not_matter(tmp_path):
    settings = Settings(flight=True, timing=True, clocks_us=100e6)
    job = Training(
        16, 1, 1, experts=True, steps=20, step_us=420_000, faults={(11, 0, 0): Fault(0.3, gpu=True)}, recording=settings
    )
    assert [(late["rank"], late["side"]) for late in simulated(job, tmp_path)["stragglers"]] == [(11, "gpu")]


def test_each_step_of_a_job_is_judged_on_its_own(tmp_path):
    Training(4, 1, 1).write(tmp_path / "0")
    Training(2, 1, 2, faults={(1, 0, 0): Fault(0.2)}).write(tmp_path / "1")
    assert ranks(report.build([tmp_path])["stragglers"]) == {2}


def test_the_page_shows_step_time_and_who_is_late(gpuops, tmp_path):
    plots = report.build([RECORDED / "ddp-half-3"], with_plots=True)["plots"]
    (row,) = (row for row in plots["rows"] if row["role"] == "straggler")
    assert (row["rank"], row["late_ms"][10] < 15, row["late_ms"][30] > 90) == (3, True, True)
    assert plots["step_ms"][-1][1] - plots["step_ms"][0][1] == pytest.approx(100, abs=40)
    gpuops("nccl", "report", RECORDED / "ddp-half-3", "--html", tmp_path / "page.html")
    assert all(title in (tmp_path / "page.html").read_text() for title in ("Step time over", "Who is late"))


@pytest.mark.parametrize(
    "step",
    [
        "abbbc",
        "a" + "b" * 47 + "c",
        "ssssrrrr",
        "ss" + "sr" * 30 + "rr",
        "g" * 80 + "gr" * 80,
        "xxxxxx" + "xb" * 5 + "xc",
    ],
    ids=["buckets", "many buckets", "GPipe", "1F1B", "FSDP", "experts"],
)
def test_the_step_is_found_and_not_a_layer_or_a_microbatch(step):
    assert rhythm.period(dict(enumerate("setup" + step * 8))).length == len(step)


def test_a_host_that_is_late_from_midway_is_not_taken_for_a_slow_gpu(tmp_path):
    """Its watchdogs are never all prompt in the late steps, so the pause does not show."""
    seed = 658500743
    job = drawn(seed, faulty=True)
    assert [(fault.gpu, fault.first > 0) for fault in job.faults.values()] == [(False, True)]
    (late,) = report.build([job.write(tmp_path, seed)])["stragglers"]
    assert ({late["rank"]}, late["side"] == "gpu") == (job.culprits, False)
