"""Whether jobs' GPUs were busy, from Prometheus. A reading that is missing counts neither as idle nor as busy."""

from __future__ import annotations

from ..jobs.prometheus import Prometheus, Series

# Prometheus shows a series for five minutes after it has stopped recording. A site's own may record once a minute.
OLDEST_READING = 70


def _readings(prometheus: Prometheus, seconds: int) -> str:
    """One for each GPU and interval: 1 if it was idle, and 0 if it was busy."""
    series = prometheus.of_cluster("gpuops:gpu_job_idle:bool")
    return f"({series} and time() - timestamp({series}) < {OLDEST_READING})[{seconds}s:{prometheus.interval}s]"


def _by_job(found: Series) -> dict[int, float]:
    return {int(labels["job_id"]): value for labels, value in found if labels.get("job_id", "").isdecimal()}


def _ask(prometheus: Prometheus, query: str, at: int) -> dict[int, float]:
    # Readings fall on whole seconds, and releases of Prometheus differ on whether a range includes its start.
    return _by_job(prometheus.instant(query, at + 0.5))


def between(prometheus: Prometheus, start: int, end: int) -> dict[int, tuple[float, float]]:
    """By job, its idle and its measured GPU seconds."""
    idle, measured = (
        _ask(prometheus, f"sum by (job_id) ({function}({_readings(prometheus, end - start)}))", end)
        for function in ("sum_over_time", "count_over_time")
    )
    return {
        job: (idle.get(job, 0) * prometheus.interval, count * prometheus.interval) for job, count in measured.items()
    }


def idle_gpus(prometheus: Prometheus, seconds: int, now: int, *, alive: bool = False) -> dict[int, float]:
    """By job, how many of its GPUs were read in each interval of the last `seconds`, and were idle each time.

    With `alive`, a GPU's energy counter must also have risen lately, since a stuck exporter repeats its last values.
    """
    count = -(-seconds // prometheus.interval)
    query = f"(sum_over_time({_readings(prometheus, count * prometheus.interval)}) >= {count})"
    if alive:
        energy = prometheus.of_cluster("gpuops:gpu_energy:joules_total")
        query += f" and on (node, UUID) changes({energy}[{min(seconds, 300)}s]) > 0"
    return _ask(prometheus, f"count by (job_id) ({query})", now)
