"""What the prolog, the epilog and the periodic check decide."""

import pytest

from gpuops.findings import FAIL, WARN, Finding
from gpuops.hooks import decisions
from gpuops.hooks.decisions import BY_HAND, QueuedJob, Return
from gpuops.slurm import Node

NOW, XID = 1_000_000, "gpuops: GPU 3 Xid 79"


def node(reason="", states="IDLE+DRAIN"):
    return Node(frozenset(states.split("+")), reason, 8, 128)


def events(action, *hours_ago):
    return [{"time": NOW - hours * 3600, "action": action} for hours in hours_ago]


def test_the_reason_names_the_xid_and_counts_other_gpus_once():
    found = [Finding(FAIL, "gone", 3, "a"), Finding(FAIL, 'Xid "79"\n', 3, "a", 79), Finding(WARN, "hot", 1, "b")]
    assert decisions.reason_for(found) == "gpuops: Xid '79'\\n"
    assert decisions.reason_for([*found, *[Finding(FAIL, text, 2, "c") for text in "xy"]]).endswith("(and 1 more)")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (node(states="IDLE"), XID),
        (node("gpuops: an earlier fault"), XID),
        (node("Not responding", "DOWN"), XID),
        (node("Kill task failed"), XID),
        (node(XID, "DOWN"), XID),
        (node(f"gpuops: flapping{BY_HAND}"), XID + BY_HAND),
        (node(XID), None),
        (node("new cables"), None),
        (node("gpuops: maintenance: rolling update"), None),
    ],
)
def test_a_failed_check_replaces_only_a_reason_that_would_end_by_itself(before, after):
    assert decisions.drain_reason(before, XID) == after


@pytest.mark.parametrize(
    ("drained", "history", "limit", "resumes"),
    [
        (node(XID), [], 3, True),
        (node("Kill task failed"), [], 3, True),
        (node(XID), events("resumed", 30, 2, 1), 3, True),
        (node(XID), [], 0, False),
        (node("new cables"), [], 3, False),
        (node("gpuops: maintenance: burn-in"), [], 3, False),
        (node(XID + BY_HAND), [], 3, False),
        (node(XID, "COMPLETING+DRAIN"), [], 3, False),
        (node(XID, "DRAIN+INVALID_REG"), [], 3, False),
        (node(XID), events("drained", 0), 3, False),
    ],
)
def test_a_healthy_node_is_resumed_only_from_our_own_drain(drained, history, limit, resumes):
    assert decisions.after_passing(drained, history, limit, NOW - 5, NOW) == Return(resume=resumes)


@pytest.mark.parametrize(
    ("history", "why"),
    [
        (events("resumed", 3, 2, 1), "resumed too often"),
        (events(decisions.HISTORY_LOST, 1), "its resumes cannot be counted"),
    ],
)
def test_a_node_that_may_be_flapping_waits_for_a_person(history, why):
    outcome = decisions.after_passing(node(f"{XID}; healthy now, but the disk is full"), history, 3, NOW - 5, NOW)
    assert outcome == Return(new_reason=f"{XID}; healthy now, but {why}{BY_HAND}")


@pytest.mark.parametrize(
    ("job", "heterogeneous", "needs_a_person", "command"),
    [
        (QueuedJob(True, 0, True, True), False, False, None),
        (QueuedJob(True, 0, False, False), False, False, None),
        (QueuedJob(True, 0, True, False), False, False, "requeue"),
        (QueuedJob(True, 0, True, True), True, False, "requeue"),
        (QueuedJob(False, 9, True, True), False, False, "requeue"),
        (QueuedJob(False, 4, True, True), False, True, "requeue"),
        (QueuedJob(False, 5, True, True), False, True, "requeuehold"),
    ],
)
def test_a_failed_prolog_takes_the_job_back_where_slurm_would_not(job, heterogeneous, needs_a_person, command):
    assert decisions.recall_command(job, heterogeneous=heterogeneous, needs_a_person=needs_a_person) == command


def test_the_epilog_diagnoses_only_an_unexplained_failure():
    assert decisions.diagnoses_after(job_failed=True, job_started=True, node_failed=False)
    assert not decisions.diagnoses_after(job_failed=True, job_started=True, node_failed=True)
    assert not decisions.diagnoses_after(job_failed=True, job_started=False, node_failed=False)
    assert not decisions.diagnoses_after(job_failed=False, job_started=True, node_failed=False)


def test_a_second_epilog_keeps_the_record_of_the_first():
    assert not decisions.epilog_saves_record(has_state=False, has_record=True, record_is_open=False)
    assert decisions.epilog_saves_record(has_state=False, has_record=True, record_is_open=True)
    assert decisions.epilog_saves_record(has_state=False, has_record=False, record_is_open=False)
