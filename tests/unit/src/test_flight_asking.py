"""Two programs in one task write their dumps to the same file."""

from pathlib import Path

from gpuops.nccl.flight import asking


def test_a_dump_that_is_late_is_not_taken_for_the_next_programs(monkeypatch):
    first, second = (asking.Listener(pid, 1, 0, Path("pipe"), "/nowhere/vm.task0.rank_") for pid in (7, 8))
    knocked = []
    monkeypatch.setattr(asking, "ROUND_SECONDS", 0)
    monkeypatch.setattr(asking, "listeners_among", lambda _: [first, second])
    monkeypatch.setattr(asking, "_knock", lambda listener: not knocked.append(listener))
    assert list(asking._as(asking.os.geteuid(), 0, [])) == [(2, 0), (0, 0)]
    assert len(knocked) == 1
