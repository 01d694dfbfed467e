"""A job's series in Prometheus, read through the recording rules."""

from __future__ import annotations

import json
import math
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import Failure

SECONDS = 20
PLOT_POINTS = 120
# By key: a function over the job's time, and its series.
OF_GPUS = {
    "utilization": ("avg_over_time", "gpu_utilization:ratio"),
    "peak_utilization": ("max_over_time", "gpu_utilization:ratio"),
    "memory_bytes": ("max_over_time", "gpu_memory_used:bytes"),
    "clock_hertz": ("avg_over_time", "gpu_clock:hertz"),
    "tensor_active": ("avg_over_time", "gpu_tensor_active:ratio"),
    "power_watts": ("avg_over_time", "gpu_power:watts"),
    "peak_celsius": ("max_over_time", "gpu_temperature:celsius"),
    "nvlink_bytes_per_second": ("avg_over_time", "gpu_nvlink_sent:bytes_per_second"),
    "throttled": ("avg_over_time", "gpu_throttled:bool"),
    "xids": ("max_over_time", "gpu_xid:count"),
    "ecc_errors": ("increase", "gpu_ecc_uncorrected:total"),
}
OF_NODES = {
    "io_wait": ("avg_over_time", "node_io_wait:ratio"),
    "rdma_bytes_per_second": ("avg_over_time", "node_rdma_sent:bytes_per_second"),
    "ethernet_bytes_per_second": ("avg_over_time", "node_ethernet_sent:bytes_per_second"),
}
Series = list[tuple[dict[str, str], float]]


class Prometheus:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.url, self.interval = settings["prometheus_url"], settings["interval"]
        self.cluster, self.retention_days = settings["cluster"], settings["retention_days"]
        # A reading is taken, scraped and recorded, so that at first a GPU's series still show the job before.
        self.lag = 3 * self.interval

    def _call(self, path: str, **form: object) -> Any:
        # Never through the proxy that a user has set for the internet.
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        address = f"{self.url.rstrip('/')}/api/v1/{path}"
        try:
            with opener.open(address, urllib.parse.urlencode(form).encode(), SECONDS) as answer:
                return json.load(answer)["data"]["result"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Failure(f"Prometheus at {self.url} gave no answer: {getattr(error, 'reason', error)}") from error

    def of_cluster(self, metric: str, *matchers: str) -> str:
        return f"{metric}{{{','.join([f'cluster={json.dumps(self.cluster)}', *matchers])}}}"

    def _select(self, series: str, **patterns: Iterable[str]) -> str:
        matchers = (f"{label}=~{json.dumps('|'.join(map(re.escape, values)))}" for label, values in patterns.items())
        return self.of_cluster(f"gpuops:{series}", *matchers)

    def instant(self, query: str, at: float) -> Series:
        found = ((series["metric"], float(series["value"][1])) for series in self._call("query", query=query, time=at))
        return [(labels, value) for labels, value in found if math.isfinite(value)]

    def gpus_of(self, job_id: int, started: float | None = None, ended: float | None = None) -> list[dict[str, str]]:
        """The labels of the GPUs that the job held."""
        at = min(time.time(), (ended or math.inf) + self.lag)
        seconds = int(at - started) + 1 if started else self.retention_days * 86400
        query = f"last_over_time({self._select('gpu_job:info', job_id=[str(job_id)])}[{max(seconds, 1)}s])"
        return [labels for labels, _ in self.instant(query, at)]

    def measures(self, nodes: list[str], started: float, ended: float) -> dict[str, Series]:
        seconds = int(ended - started - self.lag)
        if seconds < self.interval:
            raise Failure(f"Prometheus has readings only of jobs that have run for {self.lag + self.interval} s")
        queries = {
            key: f"{function}({self._select(series, node=nodes)}[{seconds}s])"
            for key, (function, series) in {**OF_GPUS, **OF_NODES}.items()
        }
        # An Xid shows late, and then for five minutes. The job's own early ones are in its records.
        queries["xids"] += f" unless {self._select('gpu_xid:count', node=nodes)} @ {int(started + self.lag) + 1}"
        with ThreadPoolExecutor(4) as pool:
            return dict(zip(queries, pool.map(lambda query: self.instant(query, ended), queries.values())))

    def curves(
        self, series: str, gpus: Mapping[str, str], started: float, ended: float, *, each: bool
    ) -> dict[str, list[tuple[float, float]]]:
        """`gpus` gives names by UUID. Without `each`, the lowest, the mean and the highest."""
        selected = self._select(series, UUID=gpus)
        queries = (
            {"": selected} if each else {f"{name} of all": f"{name}({selected})" for name in ("min", "avg", "max")}
        )
        span = {
            "start": started + self.lag,
            "end": ended,
            "step": max(self.interval, int(ended - started) // PLOT_POINTS),
        }
        return {
            name or gpus[found["metric"]["UUID"]]: [(at - started, float(value)) for at, value in found["values"]]
            for name, query in queries.items()
            for found in self._call("query_range", query=query, **span)
        }
