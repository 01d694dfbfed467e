"""Made-up outputs of dcgmi, nvidia-smi, lspci and dmesg, in the layouts that those programs have."""

import json


def diagnostic_table(rows, *, whole=True):
    rule = f"+{'-' * 27}+{'-' * 48}+"
    lines = ["Successfully ran diagnostic for group.", rule, f"| {'Diagnostic':<26}| {'Result':<47}|"]
    lines += [rule.replace("-", "="), f"|{'-----  Deployment  ':-<27}+{'-' * 48}|"]
    lines += [f"| {name:<26}| {result:<47}|" for name, result in rows]
    return "\n".join([*lines, *([f"+{'-----  Hardware  ':-<27}+{'-' * 48}+", rule] if whole else []), ""])


def diagnostic_4(*skipped):
    """DCGM 4 fails its software test for persistence mode, and then skips the others."""
    gpu = {"entity_group": "GPU", "entity_group_id": 1, "entity_id": 0}
    text = "Persistence Mode: Persistence mode for GPU 0 is disabled."
    failed = {
        "status": "Fail",
        "warnings": [{"error_category": 8, "error_id": 29, "error_severity": 5, "warning": text}],
    }
    outcomes = {"software": failed, **{name: {"status": "Skip"} for name in skipped}}
    tests = [{"name": name, "results": [{**gpu, **its}], "test_summary": its} for name, its in outcomes.items()]
    return json.dumps({"DCGM Diagnostic": {"test_categories": [{"tests": [test]} for test in tests]}}, indent="\t")


def diagnostic_3():
    """nvvs 3.1 puts null between its tests, and gives GPUs as text or as a number."""
    together = {"name": "Denylist", "results": [{"gpu_ids": "0,1", "status": "PASS"}]}
    apart = {"name": "software", "results": [{"gpu_ids": gpu, "status": "PASS"} for gpu in (0, 1)]}
    return json.dumps({"DCGM GPU Diagnostic": {"test_categories": [{"tests": [together, None, apart]}]}})


def health_report(overall):
    return json.dumps({"body": {"Overall Health": {"value": overall}}, "header": ["Health Monitor Report"]}, indent=8)


def dcgmi_links(gpus, states):
    rule = f"+{'-' * 22}+"
    lines = [rule, "|  NvLink Link Status  |", rule, "GPUs:"]
    lines += [f"    gpuId {gpu}:\n        {' '.join(states)}" for gpu in range(gpus)]
    return "\n".join([*lines, "NvSwitches:", "    No NvSwitches found.", "", "Key: Up=U, Down=D, Disabled=X", ""])


def smi_links(gpus, links):
    speeds = "".join(f"\t Link {link}: 25 GB/s\n" for link in range(links))
    return "".join(f"GPU {gpu}: NVIDIA A100-SXM4-40GB (UUID: GPU-{gpu:08})\n{speeds}" for gpu in range(gpus))


def lspci_with_ids(gpus, switches):
    kinds = [("3D controller [0302]", "GA100 [10de:20b0]")] * gpus + [
        ("Bridge [0680]", "Device [10de:1af1]")
    ] * switches
    return "".join(
        f"{n:04x}:00:00.0 {kind}: NVIDIA Corporation {name} (rev a1)\n" for n, (kind, name) in enumerate(kinds)
    )


def lspci_with_functions(revisions):
    """A workstation card has more functions than the GPU."""
    return "".join(
        f"{bus}:00.{function} {kind}: NVIDIA Corporation TU104 (rev {revision})\n"
        for bus, revision in revisions.items()
        for function, kind in enumerate(("VGA compatible controller", "Audio device", "USB controller"))
    )


def xids(stamp, *events):
    """Each event is a PCI address, an Xid and what follows it."""
    return "".join(
        f"{stamp} NVRM: GPU at PCI:{pci}: GPU-1\n{stamp} NVRM: Xid (PCI:{pci}): {xid}, {rest}\n"
        for pci, xid, rest in events
    )


def groups(*names):
    rows = [("Groups", "")]
    for number, name in enumerate(names):
        rows += [
            (f"-> {number}", ""),
            ("   -> Group ID", number),
            ("   -> Group Name", name),
            ("   -> Entities", "GPU 0"),
        ]
    return "".join(f"| {left:<18}| {right:<57}|\n" for left, right in rows)
