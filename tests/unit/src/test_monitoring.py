import re
import sys

import pytest

from gpuops import slurm
from gpuops.jobs import compare, gpus, nodes, prometheus
from gpuops.monitoring import exporter
from gpuops.monitoring.textfile import Metrics


@pytest.mark.parametrize(
    ("level", "message", "of_profiling"),
    [
        ("fatal", "Failed to watch metrics: Error watching fields: The third-party Profiling module returned", True),
        ("fatal", "Error starting nv-hostengine: DCGM initialization error", False),
        ("fatal", "record on line 7: wrong number of fields", False),
        ("fatal", "Could not find DCGM field DCGM_FI_PROF_NO_SUCH", False),
        ("info", "Not collecting DCP metrics: a module of DCGM that is not currently loaded", False),
        ("warning", "To get profiling metrics with dcgm-exporter, use --cap-add SYS_ADMIN", False),
    ],
)
def test_only_a_crash_of_the_profiling_counters_counts_as_one(level, message, of_profiling):
    lines = (f'time="2026-01-02T03:04:05Z" level={level} msg="{message}"', f"{level[:4].upper()}[0000] {message}")
    assert [bool(exporter.fatal_reason(line)) for line in lines] == [of_profiling] * 2


@pytest.mark.parametrize(
    ("log", "starts", "profiling"),
    [
        (
            "err: error watching fields: Host engine is running as non-root",
            2,
            'reason="Host engine is running as non-root"} 0',
        ),
        ("Error watching fields: Host engine connection invalid/disconnected", 1, 'reason=""} 1'),
        ("Not collecting DCP metrics: module is not currently loaded", 1, 'reason="module is not currently loaded"} 0'),
    ],
)
def test_the_exporter_is_started_again_only_for_profiling(node_paths, monkeypatch, capsys, log, starts, profiling):
    monkeypatch.setattr(exporter.signal, "signal", lambda *_: None)
    node_paths.METRICS.mkdir()
    assert (
        exporter.main([sys.executable, "-c", f"import sys; print(sys.argv[1]); sys.exit({log!r})", "/counters.csv"])
        == 1
    )
    assert (
        re.findall("^/counters.*", capsys.readouterr().out, re.MULTILINE)
        == [exporter.ALL_COUNTERS, exporter.PLAIN_COUNTERS][:starts]
    )
    assert profiling in (node_paths.METRICS / "gpuops-dcgm-exporter.prom").read_text()


def test_labels_stay_text_and_no_series_repeats():
    metrics = Metrics()
    for _ in range(2):
        metrics.add("x", 1, user='a"\\\n\udcff')
    assert str(metrics) == '# TYPE gpuops_x gauge\ngpuops_x{user="a\\"\\\\\\\\n\\\\udcff"} 2\n'


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ("mixed+drain", "draining"),
        ("down+drain+not_responding", "drained"),
        ("idle+not_responding", "down"),
        ("idle+drain+invalid_reg", "down"),
        ("idle+cloud+powered_down", "off"),
        ("allocated+completing", "allocated"),
    ],
)
def test_a_nodes_state_in_one_word(flags, word):
    assert slurm.state_in_a_word(flags) == word


def test_gpus_in_use_are_counted():
    assert [slurm.gpus_in(text) for text in ("gpu:h100:3(IDX:0,2-3),mps:0", "gpu:(null):2(IDX:0-1)", "(null)")] == [
        3,
        2,
        0,
    ]


def record(*processes, **more):
    gpus = [{"index": index, "uuid": f"u{index}", "pci": f"p{index}"} for index in range(2)]
    used = [{"pid": pid, "gpu": f"u{gpu}", "memory_mb": memory} for pid, gpu, memory in processes]
    return {"node": "gpu07", "hostname": "ip-7.internal", "gpus": gpus, "processes": used, **more}


@pytest.mark.parametrize(
    ("host", "processes", "gpu"),
    [
        ("ip-7", [(5, 0, 600), (5, 1, 60_000), (6, 0, 70_000)], 1),
        ("ip-8", [(5, 1, 60_000)], None),
        ("ip-7", [(5, 0, 50_000), (5, 1, 60_000)], None),
        ("ip-7", [(6, 0, 600)], None),
    ],
)
def test_a_process_is_traced_to_a_gpu_only_where_that_is_clear(host, processes, gpu):
    assert gpus.trace({"host": host, "pid": 5}, [record(*processes)])["gpu"] == gpu


def test_only_the_latest_run_counts():
    runs = [
        record(restart=restart, uid=uid, nodes="gpu07", started=at)
        for restart, uid, at in ((0, 1, 5), (1, 1, 9), (2, 7, 1))
    ]
    assert nodes.latest_run(runs) == [runs[1]]


def test_differences_come_largest_first_and_noise_is_none():
    def job(clock, io_wait, rdma, driver):
        gpu = {**dict.fromkeys(prometheus.OF_GPUS), "throttled": {}, "model": "H100", "clock_hertz": clock}
        rates = {"io_wait": io_wait, "rdma_bytes_per_second": rdma, "ethernet_bytes_per_second": rdma / 1e6}
        return {
            "job": 1,
            "seconds": 1,
            "gpus": [gpu],
            "cpus": 8,
            "nodes": ["a"],
            "kernels": ["6"],
            "drivers": [driver],
            **rates,
        }

    found = compare.compare(job(1.97e9, 0.3, 2e10, "580"), job(1.98e9, 0.001, 4e10, "570"))
    assert [row["what"] for row in found["differences"]] == ["I/O wait", "RDMA per node", "Driver"]
    assert "Tensor activity" in found["not_compared"]


def test_a_job_id_that_is_none_is_refused(gpuops):
    assert gpuops("job", "1;ls")[::2] == (2, "gpuops: 1;ls is no job id such as 1234, 1234_5 or 1234+1\n")
