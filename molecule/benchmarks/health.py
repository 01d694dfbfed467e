"""gpuops health against nvidia-smi -q, on a real GPU. Only reads."""

from __future__ import annotations

import json
import re
import subprocess

from .timing import judge, medians, run


def disagreements() -> list[str]:
    health = json.loads(subprocess.run(["gpuops", "health", "--json"], capture_output=True, check=False).stdout)
    found = [] if health["gpus"] else ["gpuops health found no GPU"]
    for gpu in health["gpus"]:
        shown = run(["nvidia-smi", "-q", "-i", gpu["pci"]])
        volatile = shown.partition("Volatile")[2].partition("Aggregate")[0]
        rows = re.findall(r"^ +(?!Inactive)\w.*: (\w+)", shown.partition("Remapped Rows")[2], re.MULTILINE)[:4]
        theirs = {
            "uuid": re.findall(r"GPU UUID +: (\S+)", shown)[0],
            "ecc": "Enabled" in shown.partition("ECC Mode")[2].split("\n")[1],
            "corrected": sum(map(int, re.findall(r"AM Correctable.*: (\d+)", volatile))),
            "uncorrected": sum(map(int, re.findall(r"AM Uncorrectable.*: (\d+)", volatile))),
            "rows": [int({"No": "0", "Yes": "1"}.get(value, value)) for value in rows],
        }
        ecc = gpu["ecc"]
        ours = [gpu["uuid"], ecc["enabled"], ecc["corrected"], ecc["uncorrected"], list(gpu["remapped_rows"].values())]
        print(f"GPU {gpu['index']}: {theirs}")
        found += [f"{key}: gpuops has {mine}" for (key, value), mine in zip(theirs.items(), ours) if mine != value]
    return found


def main() -> bool:
    wrong = disagreements()
    print("\n".join(wrong) or "gpuops health reads the same values")
    seconds = medians({"gpuops health": ["gpuops", "health"], "nvidia-smi -q": ["nvidia-smi", "-q"]}, rounds=21)
    return judge("gpuops health / nvidia-smi -q", seconds["gpuops health"] / seconds["nvidia-smi -q"], 1) and not wrong
