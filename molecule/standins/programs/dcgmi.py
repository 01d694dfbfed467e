"""A stand-in for dcgmi 4: discovery, groups, job statistics and the diagnostic. Errors go to standard output."""

from __future__ import annotations

import fcntl
import json
import time
from typing import Any

from .. import description, options
from ..description import Node
from .nv_hostengine import STATE, engine_runs

State = dict[str, Any]
BAD_PARAMETER, USAGE, GENERIC, NO_ENGINE, TEST_FAILED, BUSY = 255, 254, 253, 235, 226, 217
MAX_GROUPS = 64
RULE = f"+{'-' * 19}+{'-' * 58}+"


def _error(text: str, status: int) -> int:
    print(f"Error: {text}")
    return status


def main(arguments: list[str]) -> int:
    node = description.load()
    while any("dcgm-hang" in gpu["faults"] for gpu in node["gpus"]):
        time.sleep(60)
    if not engine_runs():
        return _error("unable to establish a connection to the specified host: localhost", NO_ENGINE)
    if arguments[0] == "discovery":
        return _discovery(node, options.parse(arguments[1:], "l", status=USAGE))
    if arguments[0] == "diag":
        return _diag(node, options.parse(arguments[1:], "r:i:j", status=USAGE))
    command, flags = {"group": (_group, "lc:a:d:"), "stats": (_stats, "g:eu:m:s:x:vj:r:")}[arguments[0]]
    with STATE.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        status = command(state, options.parse(arguments[1:], flags, status=USAGE))
        file.seek(0)
        file.write(json.dumps(state))
        file.truncate()
    return status


def _discovery(node: Node, _: dict[str, str]) -> int:
    print(f"{len(node['gpus'])} GPUs found.\n{RULE}\n| GPU ID | Device Information\n{RULE}")
    for index, gpu in enumerate(node["gpus"]):
        lines = f"Name: {gpu['model']}", f"PCI Bus ID: 0000{gpu['pci'].upper()}", f"Device UUID: {gpu['uuid']}"
        print(*(f"| {label:<6} | {line:<68} |" for label, line in zip((index, "", ""), lines)), RULE, sep="\n")
    return 0


def _group(state: State, given: dict[str, str]) -> int:
    groups = state["groups"]
    if "c" in given:
        if len(groups) + 2 >= MAX_GROUPS:
            return _error(f"Cannot create group {given['c']}. Return: Max limit reached for the object", GENERIC)
        groups[str(state["next_group"])] = {"name": given["c"], "gpus": given["a"].split(","), "watched": False}
        print(f'Successfully created group "{given["c"]}" with a group ID of {state["next_group"]}')
        print("Add to group operation successful.")
        state["next_group"] += 1
    elif "d" in given:
        if not groups.pop(given["d"], None):
            return _error(f"Cannot destroy group {given['d']}. Return: The Group is not found.", GENERIC)
        print(f"Successfully removed group {given['d']}")
    else:
        names = {"0": "DCGM_ALL_SUPPORTED_GPUS", "1": "DCGM_ALL_SUPPORTED_NVSWITCHES"}
        print(f"{RULE}\n| GROUPS\n| {len(groups) + 2} groups found.\n{RULE}")
        for number, name in {**names, **{number: group["name"] for number, group in groups.items()}}.items():
            rows = (f"-> {number}", ""), ("   -> Group ID", number), ("   -> Group Name", name)
            print(*(f"| {label:<17} | {value:<56} |" for label, value in rows), sep="\n")
    return 0


def _stats(state: State, given: dict[str, str]) -> int:
    jobs, group = state["jobs"], state["groups"].get(given.get("g"))
    name = given.get("x") or given.get("j") or given.get("r")
    if name and name not in jobs:
        return _error(f"Job {name} was not found.", GENERIC)
    if not name and not group:
        return _error("Unable to start job for group. Return: The Group is not found.", BAD_PARAMETER)
    if "e" in given:
        group["watched"] = True
        print("Successfully started process watches.")
    elif "s" in given:
        if given["s"] in jobs:
            return _error("Unable to start job for group. Return: Job ID is already in use.", GENERIC)
        jobs[given["s"]] = {"gpus": group["gpus"] if group["watched"] else [], "start": time.time()}
        print(f"Successfully started recording stats for {given['s']}.")
    elif "x" in given:
        print(f"Successfully stopped recording stats for {name}.")
    elif "r" in given:
        del jobs[name]
        print(f"Successfully removed job {name}.")
    else:
        print(f"Successfully retrieved statistics for job: {name}. ")
        for gpu in jobs[name]["gpus"]:
            seconds = time.time() - jobs[name]["start"]
            print(f"{RULE}\n| GPU ID: {gpu}\n| Total Execution Time (sec)         | {seconds:.2f}\n{RULE}")
    return 0


def _diag(node: Node, given: dict[str, str]) -> int:
    with description.PATH.with_name("address").open() as lock:  # any file that every user can open
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return _error("Unable to complete diagnostic. Return: A diag instance is already running.", BUSY)
        time.sleep(0.3)
    gpus = [int(number) for number in given["i"].split(",")] if "i" in given else range(len(node["gpus"]))
    bad = [number for number in gpus if "diag" in node["gpus"][number]["faults"]]

    def result(number: int, failed: bool) -> dict[str, Any]:
        warning = {"error_category": 10, "error_id": 80, "error_severity": 6, "warning": "Row remapping has failed"}
        outcome = {"status": "Fail", "warnings": [warning]} if failed else {"status": "Pass"}
        return {"entity_group": "GPU", "entity_group_id": 1, "entity_id": number, **outcome}

    names = ["software", "memory", "diagnostic", "memtest"][: int(given["r"])]
    tests = [{"name": name, "results": [result(n, n in bad and name == names[-1]) for n in gpus]} for name in names]
    print(json.dumps({"DCGM Diagnostic": {"test_categories": [{"category": "Deployment", "tests": tests}]}}, indent=8))
    return TEST_FAILED if bad else 0
