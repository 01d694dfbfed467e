import gzip
import json

import pytest

from support.samples import sample

XID = "NVRM: Xid (PCI:0000:9b:00): {}, pid=7, name={}, {}"


def facts(report, *keys):
    return [tuple(item.get(key) for key in keys) for item in report["findings"] if item["severity"] != "info"]


@pytest.fixture
def explain(gpuops, tmp_path):
    def run(content):
        (tmp_path / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
        return gpuops("health", "explain", tmp_path / "saved", "--json")

    return run


@pytest.mark.parametrize(
    ("name", "verdict", "problems", "words"),
    [
        ("diag-old-r1-pass.txt", "pass", [], ""),
        ("diag-old-r1-fail.txt", "fail", [(None, None, None)] * 5, "Persistence Mode"),
        ("diag-3.3.9-r3-pass-8gpu.txt", "pass", [], "skipped, not passed: EUD Test"),
        ("diag-4.2.3-text-head-excerpt.txt", "unknown", [(None, None, None)], "cut short"),
        ("diag-4.2.3-r1-persistence-off.json", "warn", [(0, None, None)], "Persistence mode"),
        ("diag-4.5.2-r2-persistence-off-rest-skip.json", "warn", [(0, None, None)], "not passed: memory, pcie"),
        ("nvvs-3.1.0-r1-pass-8gpu.json", "pass", [], ""),
        ("health-check-healthy.json", "pass", [], "Healthy"),
        ("smi-recovery-action-gpu1-reset.csv", "fail", [(1, None, None)], "Reset"),
        ("dmon-xid-gpu1-120.txt", "fail", [(1, None, 120)], ""),
        ("dcgmi-nvlink-status-8gpu-up.txt", "pass", [], "8 GPUs with 12 NVLinks up"),
        ("dcgmi-nvlink-status-2gpu-down.txt", "fail", [(0, None, None), (1, None, None)], "0 of 18"),
        ("smi-nvlink-status-8xa100-up.txt", "pass", [], "8 GPUs with 12 NVLinks up"),
        ("lspci-nn-8xa100-6nvswitch.txt", "pass", [], "8 GPUs listed"),
        ("lspci-rtx-one-fallen-rev-ff.txt", "fail", [(1, "0000:1c:00.0", None)], "3 GPUs listed, 2 alive"),
        ("dmesg-xid119-gsp-timeout.txt", "fail", [(None, "0000:9b:00.0", 119)], "(5 times)"),
        ("dmesg-xid13-43-application.txt", "pass", [], "(16 times)"),
        ("dmesg-xid43-31-94.txt", "warn", [(None, "0000:00:08.0", 94)], "0000:00:05.0 Xid 43"),
    ],
)
def test_real_samples(explain, name, verdict, problems, words):
    status, report, _ = explain(sample(f"dcgm/{name}").read_bytes())
    assert (report["verdict"], status) == (verdict, int(verdict in ("fail", "unknown")))
    assert facts(report, "gpu", "pci", "xid") == problems
    assert words in json.dumps(report)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("[  12.5] NVRM: Xid (0000:9b:00): 48, An uncorrectable double bit error", "fail"),
        ("Jan  2 03:04:05 n kernel: NVRM: GPU 0000:9b:00.0: GPU has fallen off the bus.", "fail"),
        ("4,99,1234,-;NVRM: The NVIDIA GPU 0000:9b:00.0\\x0aNVRM: (PCI ID: 10de:2330) installed", "fail"),
        ("nvidia-nvswitch1: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 3 LTSSM Fault", "fail"),
        ("nvidia-nvswitch1: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 3", "warn"),
        (XID.format(154, "x", "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"), "fail"),
        (XID.format(154, "x", "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"), "pass"),
        (XID.format(145, "x", "RLW_RXPIPE Fatal XC0"), "fail"),
        (XID.format(145, "a, Fatal", "RLW_RXPIPE Nonfatal XC0"), "warn"),
        (XID.format(13, "NVRM: Xid (0000:01:00): 79", "Graphics Exception"), "pass"),
        (XID.format(9999, "x", "new"), "warn"),
        ("[    0.000000] Linux version 6.1", "pass"),
    ],
)
def test_kernel_log_lines(explain, line, verdict):
    assert explain(line)[1]["verdict"] == verdict


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("NVRM:", "\x1b[33mNVRM\x1b[0m:").encode() + b"\xff caf\xe9",
    ],
)
def test_a_log_means_the_same_however_it_was_saved(explain, save):
    text = f"[1.0] {XID.format(79, 'x', 'fallen')}\n" * 2
    assert explain(save(text)) == explain(text)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"gpu_ids": "2", "status": "Fail", "warnings": "Bad memory"}, [("fail", 2)]),
        ({"gpu_id": "3", "status": "Fail", "warnings": [{"warnings": "x", "error_severity": 2}]}, [("fail", 3)]),
        ({"gpu_id": "3", "status": "Fail", "warnings": [{"warning": "x", "error_category": 16}]}, [("warn", 3)]),
        ({"entity_id": 1, "status": "Fail", "warnings": [{"warning": "Detected XID 31"}]}, [("warn", 1)]),
        ({"entity_id": 1, "status": "Pass", "warnings": [{"warning": "x"}]}, [("warn", 1)]),
        ({"entity_id": 0, "entity_group": "CPU", "status": "Fail"}, [("fail", None)]),
        ({"entity_id": 0, "status": "Skip"}, [("unknown", None)]),
    ],
)
def test_synthetic_diagnostics(explain, result, expected):
    document = {
        "DCGM GPU Diagnostic": {"test_categories": [{"tests": [None, {"name": "memory", "results": [result]}]}]}
    }
    assert facts(explain(json.dumps(document))[1], "severity", "gpu") == expected


def test_a_synthetic_table_with_a_wrapped_message(explain):
    rows = [("Diagnostic", "Result"), ("GPU Memory", "Pass - GPUs: 0, 2"), ("", "Fail - GPU: 1")]
    rows += [("Warning", "A memory mismatch was dete"), ("", "cted")]
    _, report, _ = explain("".join(f"| {name:<12} | {cell:<26} |\n" for name, cell in rows) + "+----+----+\n")
    assert facts(report, "message") == [("GPU 1 failed DCGM's GPU Memory test: A memory mismatch was detected",)]


@pytest.mark.parametrize(
    "text",
    ["Error: unable to establish a connection to the specified host", '{"DCGM Diagnostic": {"runtime_error": 1}}'],
)
def test_a_diagnostic_that_did_not_run_is_no_pass(explain, text):
    assert explain(text)[1]["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a shopping list", "is no kernel log"),
        ('{"DCGM Diagnostic": {', "cut short"),
        ('{"DCGM Diagnostic":' + "[" * 100_000, "cut short or damaged"),
        (b"\x1f\x8b nonsense", "damaged gzip"),
    ],
    ids=range(5),
)
def test_bad_input_gets_one_line(explain, content, cause):
    status, output, errors = explain(content)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_a_message_cannot_steer_the_terminal(gpuops, tmp_path):
    (tmp_path / "d").write_text(json.dumps({"DCGM Diagnostic": {"runtime_error": "\x1b[2Jgone"}}))
    assert "\\x1b[2Jgone" in gpuops("health", "explain", tmp_path / "d")[1]
