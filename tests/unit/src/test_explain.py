import gzip
import json
from pathlib import Path

import pytest

from support import tool_outputs as made

REPORTS = Path(__file__).with_name("reports")
EXPECTED = json.loads((REPORTS / "expected.json").read_text())
XID = "NVRM: Xid (PCI:0000:9b:00): {}, pid=7, name={}, {}"
MLX5 = "[1.0] mlx5_core 0000:5e:00.0: "
HUNG = "[1.0] INFO: task python3:4121 blocked for more than 120 seconds.\n"
HUMAN_TIME, ISO_TIME = "[Tue Mar  4 09:10:11 2025]", "kern  :warn  : 2025-03-04T09:10:11,000001+00:00"
GSP_TIMEOUT = ("0000:4b:00", 119, "pid=7, name=nvidia-smi, Timeout after 6s of waiting for RPC response from GPU2 GSP!")
WARP_ERROR = ("0000:4b:00", 13, "pid='<unknown>', name=<unknown>, Graphics SM Warp Exception on (GPC 1, TPC 1, SM 1)")
STOPPED = ("0000:00:04", 43, "pid=7, name=python, Ch 00000008")
CONTAINED = ("0000:00:06", 94, "pid=7, name=python, Contained: SM (0x1). RST: No, D-RST: No")
OF_NODE = (None, None, None)


def facts(report, *keys):
    return [tuple(item.get(key) for key in keys) for item in report["findings"] if item["severity"] != "info"]


@pytest.fixture
def explain(gpuops, tmp_path):
    def run(content):
        (tmp_path / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
        return gpuops("health", "explain", tmp_path / "saved", "--json")

    return run


@pytest.mark.parametrize(
    ("text", "verdict", "problems", "words"),
    [
        (made.diagnostic_table([("Blacklist", "Pass"), ("Inforom", "Pass")]), "pass", [], ""),
        (made.diagnostic_table([("Persistence Mode", "Fail"), ("Inforom", "Fail")]), "fail", [OF_NODE] * 2, "Inforom"),
        (made.diagnostic_table([("PCIe", "Pass - All"), ("EUD Test", "Skip - All")]), "pass", [], "not passed: EUD"),
        (
            made.diagnostic_table([("software", "Pass"), ("", "GPU0: Pass")], whole=False),
            "unknown",
            [OF_NODE],
            "cut short",
        ),
        (made.diagnostic_4(), "warn", [(0, None, None)], "Persistence mode"),
        (made.diagnostic_4("memory", "pcie"), "warn", [(0, None, None)], "not passed: memory, pcie"),
        (made.diagnostic_3(), "pass", [], ""),
        (made.health_report("Healthy"), "pass", [], "Healthy"),
        ("0, None\n1, None\n2, Reset\n", "fail", [(2, None, None)], "Reset"),
        ("#Entity    XIDER\nID\nGPU 0      119\nGPU 1      0\n", "fail", [(0, None, 119)], ""),
        (made.dcgmi_links(8, "U" * 12 + "_" * 6), "pass", [], "8 GPUs with 12 NVLinks up"),
        (made.dcgmi_links(2, "D" * 18), "fail", [(0, None, None), (1, None, None)], "0 of 18"),
        (made.smi_links(8, 12), "pass", [], "8 GPUs with 12 NVLinks up"),
        (made.lspci_with_ids(8, 6), "pass", [], "8 GPUs listed"),
        (
            made.lspci_with_functions({"2a": "a1", "3b": "ff"}),
            "fail",
            [(1, "0000:3b:00.0", None)],
            "2 GPUs listed, 1 alive",
        ),
        (made.xids(HUMAN_TIME, *[GSP_TIMEOUT] * 3), "fail", [(None, "0000:4b:00.0", 119)], "(3 times)"),
        (made.xids(ISO_TIME, *[WARP_ERROR] * 4, STOPPED), "pass", [], "(4 times)"),
        (made.xids(HUMAN_TIME, STOPPED, CONTAINED), "warn", [(None, "0000:00:06.0", 94)], "0000:00:04.0 Xid 43"),
    ],
    ids=range(18),
)
def test_each_tools_layout(explain, text, verdict, problems, words):
    status, report, _ = explain(text)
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
        ("[  +0.000844] eth0: renamed from veth1", "pass"),
        ("node7: [  123.400000] eth0: renamed from veth1", "pass"),
        ("Jan  2 03:04:05 n kernel: NVRM: RmInitAdapter failed! (0x26:0xffff:1114)", "fail"),
        ("[1.0] NVRM: GPU1 nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED]", "fail"),
        ("[1.0] nvidia 0000:41:00.0: probe with driver nvidia failed with error -1", "fail"),
        ("[1.0] pcieport 0000:40:01.1: AER: Uncorrectable (Fatal) error message received from 0000:41:00.0", "fail"),
        ("[1.0] nvidia 0000:41:00.0: PCIe Bus Error: severity=Uncorrectable (Non-Fatal), type=Transaction", "warn"),
        ("[1.0] nvidia 0000:41:00.0: PCIe Bus Error: severity=Correctable, type=Physical Layer", "warn"),
        ("[1.0] pcieport 0000:40:01.1: AER: enabled with IRQ 26", "pass"),
        ("[1.0] NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.178.04", "pass"),
        ("[1.0] mlx5_core 0000:5e:00.0: Port module event: module 0, Cable unplugged", "pass"),
        (f"{MLX5}poll_health:739:(pid 0): device's health compromised - reached miss count", "fail"),
        (f"{MLX5}Fatal error 1 detected\n{MLX5}mlx5_health_try_recover:335:(pid 7): health recovery succeeded", "warn"),
        (f"{HUNG}[1.0]  nfs_wait_bit_killable+0x11/0x80 [nfs]\n[1.0]  ? os_free_mem+0x1/0x20 [nvidia]", "pass"),
        (f"{HUNG}[1.0]  uvm_va_space_destroy+0x44/0x710 [nvidia_uvm]", "warn"),
        ("nvidia-nvswitch1: SXid (PCI:0000:05:00.0): 12028, Severity 0 Engine instance 32", "warn"),
        ("nvidia-nvswitch1: SXid (PCI:0000:05:00.0): 20034, Severity 1 Engine instance 32", "fail"),
        (XID.format(45, "x", "channel 0x00000008 caused by previous Xid 95"), "fail"),
        (XID.format(45, "x", "channel 0x00000008 caused by previous Xid 13"), "pass"),
        ("[    0.000000] Linux version 6.1", "pass"),
    ],
)
def test_kernel_log_lines(explain, line, verdict):
    assert explain(line)[1]["verdict"] == verdict


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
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


@pytest.mark.parametrize("name", EXPECTED)
def test_inputs_modelled_on_public_bug_reports(gpuops, node_paths, name):
    expected = EXPECTED[name]
    status, result, errors = gpuops(*expected["command"].split(), REPORTS / name, "--json")
    assert result.get("verdict") in expected.get("verdict", [None])
    assert expected.get("says", "").lower() in f"{json.dumps(result)}{errors}".lower()
    assert (status, result.get("nodes")) == (expected.get("exit", status), expected.get("nodes", result.get("nodes")))


def listing(model, *gpus):
    """Each GPU is a text with a 1 for each link that is up."""
    lines = []
    for number, links in enumerate(gpus):
        lines.append(f"GPU {number}: {model} (UUID: GPU-{number})")
        rows = [f"\t Link {n}: {'26.562 GB/s' if up == '1' else '<inactive>'}" for n, up in enumerate(links)]
        lines += rows or ["NVML: Unable to retrieve NVLink information as all links are inActive"]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (listing("NVIDIA H100 80GB HBM3", "1" * 16 + "00"), "fail"),
        (listing("NVIDIA B200", "1" * 16, "1" * 16), "fail"),
        (listing("NVIDIA A100-SXM4-40GB", "", ""), "fail"),
        (listing("NVIDIA A100-SXM4-40GB", ""), "warn"),
        (listing("NVIDIA H100 NVL", "1" * 12, "1" * 12), "pass"),
        (listing("NVIDIA H100 NVL", "1" * 12, "1" * 8 + "0000"), "fail"),
        (listing("NVIDIA H100 PCIe", "", ""), "pass"),
        (listing("Tesla V100-SXM2-16GB", "111100", "111110"), "warn"),
    ],
)
def test_nvlinks_are_judged_by_the_model_and_not_only_by_the_best_gpu(explain, text, verdict):
    assert explain(text)[1]["verdict"] == verdict


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ("GPU Recovery Action : Reset", "fail"),
        ("ECC Errors\nVolatile\nDRAM Uncorrectable : 2\nAggregate\nDRAM Uncorrectable : 2", "fail"),
        ("ECC Errors\nVolatile\nDRAM Uncorrectable : 0\nAggregate\nDRAM Uncorrectable : 2", "pass"),
        ("ECC Errors\nVolatile\nSingle Bit\nTotal : 9\nDouble Bit\nTotal : 1", "fail"),
        ("Clocks Event Reasons\nHW Slowdown : Active\nHW Thermal Slowdown : Active", "fail"),
        ("Clocks Event Reasons\nSW Power Cap : Active\nHW Slowdown : Not Active", "pass"),
        ("Fabric\nState : In Progress\nStatus : N/A", "fail"),
        ("Fabric\nState : N/A\nStatus : N/A", "pass"),
        ("Fabric\nState : Completed\nStatus : Success\nHealth\nBandwidth : Degraded", "fail"),
        ("Link Width\nMax : 16x\nCurrent : 8x", "warn"),
        ("Performance State : GPU requires reset", "fail"),
    ],
)
def test_nvidia_smis_query(explain, lines, verdict):
    text = f"GPU 00000000:18:00.0\nRemapped Rows\nPending : No\n{lines}"
    assert explain(text)[1]["verdict"] == verdict


def test_an_error_row_needs_no_test_above_it_and_its_words_stay_whole(explain):
    message = "GPU 0 cannot be used, since the host engine failed. Restart DCGM, and run the diagnostic on GPU 0 again."
    rows = [("Diagnostic", "Result"), *(("" if at else "Error", message[at : at + 45]) for at in range(0, 135, 45))]
    _, report, _ = explain("".join(f"| {name:<25} | {cell:<45}  |\n" for name, cell in rows) + "+----+----+\n")
    assert facts(report, "severity", "message") == [("fail", f"GPU 0 failed DCGM's unnamed test: {message}")]


@pytest.mark.parametrize("filler", ["\n", " \n", "-\n", "|\n", " "])
def test_a_million_empty_lines_change_nothing(explain, filler):
    """A pattern that is quadratic in them would take hours."""
    line = f"[1.0] {XID.format(79, 'x', 'fallen')}\n"
    assert explain(filler * 1_000_000 + "\n" + line) == explain(line)
