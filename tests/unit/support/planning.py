"""Plans a cluster from made-up facts, as the preflight role would from real ones."""

import time
from dataclasses import replace

from plugins.plugin_utils._checks import _groups
from plugins.plugin_utils._planner import _plan
from plugins.plugin_utils._planner._slurm import _slurm_files
from plugins.plugin_utils._software._survey import Survey

GROUPS = {"slurm_head": ["head"], "slurm_compute": ["gpu1", "gpu2"]}


def gpus(count=8, model="NVIDIA H100 80GB HBM3"):
    return [
        {
            "pci": f"0000:{index + 1:02x}:00.0",
            "minor": index ^ 1 if count > 1 else 0,
            "model": model,
            "uuid": f"GPU-{index}",
            "cores": [0, 15] if index < 4 else [32, 47],
        }
        for index in range(count)
    ]


def nvidia(**differences):
    usual = {"gpus_on_bus": 8, "nvswitches": 4, "loaded": "580.178.04", "library": "580.178.04"}
    usual.update(device_ids=["0x2330"], nvswitch_bridges=0, toolkit=None)
    return {**usual, "dcgm": None, "mig": False, "slurm_can_detect": False, **differences}


def facts_of(name, number):
    return {
        "hostname": name,
        "addresses": [f"10.0.{number // 250}.{number % 250 + 1}"],
        "default_address": None,
        "os": "debian 13",
        "systemd": True,
        "cgroup_version": 2,
        "cpu": {"sockets": 2, "cores_per_socket": 32, "threads_per_core": 2},
        "memory_mb": 1_000_000,
        "gpus": gpus() if name.startswith("gpu") else [],
        "unusable_gpus": {},
        "slurm_installed": {},
        "slurm_candidate": "24.11.5-4",
        "slurmd_active": False,
        "missing_programs": [],
        "jobs_with_changes": [],
        "ports": [],
        "adapters": [],
        "placement": {"leaves": {}, "clique": None, "lacks": None},
        "tcpxo": None,
        "joined": None,
        "ids": {},
        "rolled": "",
        "time": time.time(),
        "sites_time_service": True,
        "controller_active": False,
        "nvidia": nvidia(gpus_on_bus=8 * name.startswith("gpu")),
        "architecture": "x86_64",
        "python": {"path": "/usr/bin/python3", "version": "3.13"},
    }


def plan(
    groups=GROUPS,
    *,
    facts=None,
    host_variables=None,
    stored=None,
    reached=None,
    site=None,
    running=None,
    upgrading=False,
    reports=None,
    has_own_topology=False,
    absent_head=None,
    **variables,
):
    """Variables are named without gpuops_. `facts` and `host_variables` are by host."""
    hosts = list(dict.fromkeys(host for members in groups.values() for host in members))
    shared = {f"gpuops_{name}": value for name, value in variables.items()}
    inventory = _groups.read(groups, lambda host: {**shared, **(host_variables or {}).get(host, {})})
    _slurm_files.check_inventory(inventory)
    surveys = {}
    for number, host in enumerate(hosts):
        if host in inventory.settings and host not in inventory.booted and (reached is None or host in reached):
            surveys[host] = survey(inventory.settings[host], {**facts_of(host, number), **(facts or {}).get(host, {})})
    kept = {"records": stored or {}, "builds": {}, "versions": running or {}, "site": site, "has_run": True}
    kept.update(reports=reports or {}, has_own_topology=has_own_topology)
    return _plan.plan(replace(inventory, absent_head=absent_head), kept, surveys, upgrading=upgrading)


def survey(settings, facts):
    ahead = facts["time"] - time.time()
    return Survey(facts["hostname"], settings, facts, (ahead, ahead), frozenset({"all", "slurm"}))


def joined(slurm_conf, version="24.11.5", gres="", plugstack="", **variables):
    facts = {"joined": {"prefix": "/opt/slurm", "version": version, "conf": "/x/slurm.conf", "gres": gres}}
    site = {"slurm_conf": slurm_conf, "plugstack": plugstack, "nodes": ["gpu1", "gpu2"], "partitions": ""}
    return plan(facts=dict.fromkeys(("head", "gpu1", "gpu2"), facts), site=site, manage_slurm="false", **variables)
