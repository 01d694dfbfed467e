"""After a job: requeues it if a fault of the hardware made it fail."""

from __future__ import annotations

from ..findings import FAIL, WAIT, Finding
from ..health import memory
from ..incidents import history, policy
from .run import JobRun


def after_job(run: JobRun) -> str | None:
    if not run.kept.get("started") or not (rules := policy.load()):
        return None
    history.note(run.findings)
    if run.job.failed:
        history.note_past(_link_downs(run), run.record)
    if not history.path().exists():
        return None
    from ..incidents import jobs  # not above, since most nodes have had no incident

    return jobs.attend(run.record, rules, has_ended=True)


def _link_downs(run: JobRun) -> list[Finding]:
    """A port that is up again drains no node, but it has ended the job's connections."""
    return [
        Finding(FAIL, f"port {name} went down for a moment", remedy=WAIT)
        for name, downs in memory.snapshot().link_downs.items()
        if any(moment > run.record["started"] for moment in downs["times"])
    ]
