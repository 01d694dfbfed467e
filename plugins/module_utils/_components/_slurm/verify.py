"""Runs jobs on each node, and compares what they see from inside with what the inventory promises."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict

from ..._shared import hostlist
from ..._shared.errors import Failure
from ..._system._commands import attempt, complaint
from .._records import Record
from .._tcpxo.hardware import DATA_NICS
from . import client, syntax

NODES_AT_ONCE = 32
# srun is given this limit on locked memory. A job that shows it has inherited it.
LOW_MEMLOCK = 65536
UNUSABLE = {"DOWN", "DRAIN", "FAIL", "INVALID_REG", "NOT_RESPONDING", "UNKNOWN", "FUTURE"}


class Parameters(TypedDict):
    hosts: list[str]
    probe: str
    node_names: dict[str, str]
    records: dict[str, Record]
    losses: dict[str, list[str]]
    miscabled: dict[str, list[str]]
    files: dict[str, list[str]]
    tcpxo_plugins: dict[str, str]
    user: str
    timeout: int
    host_defaults: bool


def verify(parameters: Parameters) -> dict[str, Any]:
    verification = Verification(parameters)
    with ThreadPoolExecutor(NODES_AT_ONCE) as pool:
        findings = dict(zip(verification.records, pool.map(verification.check_node, verification.records)))
    for host in parameters["miscabled"].keys() & set(parameters["hosts"]):
        findings[parameters["node_names"][host]] += parameters["miscabled"][host]
    sound = [node for node, found in findings.items() if not found]
    lines = [f"{node}: {finding}" for node, found in findings.items() for finding in found]
    lines += verification.check_pair(sound)
    lines += verification.check_tcpxo(sound)
    if lines:
        raise Failure("\n".join([f"{len(sound)} of {len(findings)} nodes passed.", *(f"- {line}" for line in lines)]))
    return {"verified": hostlist.summary(sound)}


def _data_nics(seen: Mapping[str, Any]) -> Iterator[str]:
    if len(seen["data_nics"]) != len(DATA_NICS):
        yield f"a job on two TCPXO nodes has {len(seen['data_nics'])} NICs in NCCL_FASTRAK_IFNAME; run site"


class Verification:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        names, files = parameters["node_names"], parameters["files"]
        self.records = {names[host]: parameters["records"][host] for host in parameters["hosts"] if host in names}
        self.losses = {names[host]: lost for host, lost in parameters["losses"].items()}
        self.promised = syntax.settings("\n".join([*files["slurm_conf"], *files["cgroup_conf"]]))
        self.node_lines = syntax.nodes("\n".join(files["nodes"]))
        self.partition_of: dict[str, dict[str, str]] = {}
        for partition in map(dict, syntax.lines("\n".join(files["partitions"]))):
            if partition.get("state", "UP").upper() == "UP":
                for node in hostlist.expand(partition.get("nodes", "")):
                    self.partition_of.setdefault(node, partition)
        self.states = client.nodes()

    def _promises(self, key: str, value: str = "yes") -> bool:
        return value.lower() in ",".join(self.promised.get(key.lower(), [])).lower().split(",")

    def check_node(self, node: str) -> list[str]:
        state = self.states.get(node)
        if node in self.losses:
            return list(self.losses[node])
        if not state:
            return ["the controller does not know it; run site"]
        if state.states & UNUSABLE:
            return [f"takes no jobs: {'+'.join(sorted(state.states))} {state.reason}".strip()]
        if node not in self.partition_of:
            return ["is in no partition that is up; see gpuops_slurm_partitions"]
        findings: list[str] = []
        fitted = len(self.records[node]["gpus"])
        try:
            for gpus in sorted({0, min(fitted, 1), fitted}):
                (seen,) = self._run_probe([node], gpus)
                findings += [*self._gpus(node, gpus, seen), *self._share(node, gpus, seen), *self._host_defaults(seen)]
        except Failure as failure:
            findings.append(str(failure))
        return list(dict.fromkeys(findings))

    def check_pair(self, nodes: list[str]) -> list[str]:
        """One job across two nodes, whose tasks look each other up as a training job's do."""
        return self._on_a_pair(nodes, self._host_defaults)

    def check_tcpxo(self, nodes: list[str]) -> list[str]:
        alike: dict[str, list[str]] = {}
        for node, plugin in self.parameters["tcpxo_plugins"].items():
            alike.setdefault(plugin, []).append(node)
        if len(alike) > 1:
            kinds = "; ".join(f"{hostlist.summary(names)} has {plugin}" for plugin, names in sorted(alike.items()))
            return [f"the TCPXO plugins differ: {kinds}. Run site"]
        return self._on_a_pair([node for node in nodes if node in self.parameters["tcpxo_plugins"]], _data_nics)

    def _on_a_pair(self, nodes: list[str], judge: Callable[[Mapping[str, Any]], Iterator[str]]) -> list[str]:
        pair = [node for node in nodes if self.partition_of[node] is self.partition_of[nodes[0]]][:2]
        if len(pair) < 2 or self.partition_of[pair[0]].get("maxnodes") == "1":
            return []
        try:
            reports = self._run_probe(pair, 0)
        except Failure as failure:
            return [f"{','.join(pair)}: {failure}"]
        return [f"{seen['node']}: {finding}" for seen in reports for finding in judge(seen)]

    def _run_probe(self, nodes: list[str], gpus: int) -> list[dict[str, Any]]:
        wait = self.parameters["timeout"]
        result = attempt(
            *("runuser", "-u", self.parameters["user"], "--", "prlimit", f"--memlock={LOW_MEMLOCK}:"),
            *("srun", "--job-name=gpuops-verify", "--chdir=/", "--time=1", f"--immediate={wait}", "--quiet"),
            *(f"--partition={self.partition_of[nodes[0]]['partitionname']}", f"--nodelist={','.join(nodes)}"),
            *(f"--nodes={len(nodes)}", f"--ntasks={len(nodes)}", *([f"--gres=gpu:{gpus}"] if gpus else [])),
            *("python3", "-c", self.parameters["probe"], *nodes),
            timeout=wait + 300,  # prologs may be slow
        )
        reports = [json.loads(line) for line in result.stdout.splitlines() if line.startswith('{"node"')]
        if result.returncode or len(reports) != len(nodes):
            busy = f" (busy for {wait} s; see gpuops_verify_timeout)" if "nodes are busy" in result.stderr else ""
            raise Failure(f"a job with {gpus} GPUs did not run{busy}: {complaint(result)}")
        return reports

    def _gpus(self, node: str, count: int, seen: Mapping[str, Any]) -> Iterator[str]:
        given = [self.records[node]["gpus"][index] for index in seen["slurm_gpus"]]
        if len(given) != count:
            yield f"a job that asked for {count} GPUs was given {len(given)}"
        if not self._promises("ConstrainDevices"):
            return
        minors = sorted(gpu["minor"] for gpu in given)
        if seen["open_minors"] != minors:
            yield f"a job can open /dev/nvidia{seen['open_minors']}, but was given /dev/nvidia{minors}"
        uuids = {gpu["uuid"] for gpu in given}
        if seen["uuids"] is not None and None not in uuids and set(seen["uuids"]) != uuids:
            yield f"nvidia-smi shows a job {sorted(seen['uuids'])}, but it was given {sorted(uuids)}"

    def _share(self, node: str, gpus: int, seen: Mapping[str, Any]) -> Iterator[str]:
        partition, line = self.partition_of[node], self.node_lines[node][0]
        if partition.get("oversubscribe", "").upper() == "EXCLUSIVE":
            return
        due = int(partition.get("defcpupergpu", 0)) * gpus
        if seen["cpus"] < due:
            yield f"a job with {gpus} GPUs got {seen['cpus']} CPUs, not {due}"
        if self._promises("ConstrainCores") and seen["usable_cpus"] > seen["cpus"]:
            yield f"a job with {seen['cpus']} CPUs can run on {seen['usable_cpus']}"
        if "defmempercpu" in partition and self._promises("ConstrainRAMSpace"):
            allowed = float(self.promised.get("allowedramspace", ["100"])[-1]) / 100
            share = min(int(partition["defmempercpu"]) * seen["cpus"], int(line["realmemory"])) * allowed
            if seen["memory_limit_mb"] is None or seen["memory_limit_mb"] > share + 1:
                yield f"a job with {seen['cpus']} CPUs may use {seen['memory_limit_mb'] or 'all'} MB, not {share:.0f}"

    def _host_defaults(self, seen: Mapping[str, Any]) -> Iterator[str]:
        if self._promises("PropagateResourceLimitsExcept", "MEMLOCK") and seen["memlock"] == LOW_MEMLOCK:
            yield "jobs inherit the submitter's limit on locked memory, which breaks RDMA"
        if not self.parameters["host_defaults"]:
            return
        if seen["remove_ipc"]:
            yield "systemd-logind has RemoveIPC on, so a logout empties a job's /dev/shm"
        for name, address in seen["addresses"].items():
            if not address or address.startswith("127."):
                yield f"the name {name} resolves to {address or 'nothing'}, where peers cannot reach it; run site"
