"""What it takes to put a new configuration into force, and what that would do to jobs."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..._shared import hostlist
from . import release as releases
from . import syntax
from .plugstack import PYXIS_CONF
from .release import Release

Files = Mapping[str, str]
RECONFIGURE, RESTART, FATAL = "reconfigure", "restart", "fatal to jobs"


def _keys(names: str) -> dict[str, str]:
    return {name.lower(): name for name in names.split()}


# Jobs do not survive a change of these.
KILLS_JOBS = _keys("AuthType ClusterName CredType ProctrackType SelectType SlurmdSpoolDir SwitchType")
# Sockets, identities and credentials outlive a reconfiguration on every release.
RESTARTS_ALL = _keys(
    "AuthType AuthInfo ClusterName CredType SlurmctldHost SlurmctldPort SlurmdPort SlurmdSpoolDir SlurmdUser SlurmUser "
    "StateSaveLocation"
)
# Up to 23.02, reconfiguring only rereads the files; it loads no plugin and resizes no table.
RESTARTS_OLD_SLURMD = _keys(
    "AcctGatherEnergyType GresTypes JobAcctGatherType JobContainerType PluginDir ProctrackType SelectType "
    "SlurmdParameters SwitchType TaskPlugin TopologyPlugin"
)
RESTARTS_OLD_CONTROLLER = RESTARTS_OLD_SLURMD | _keys(
    "AccountingStorageEnforce AccountingStorageType AuthAltTypes BurstBufferType MaxJobCount MaxNodeCount "
    "NodeFeaturesPlugins PreemptType PriorityType SchedulerType SelectTypeParameters SlurmctldParameters"
)


class Impact(NamedTuple):
    restart_reasons: list[str]  # none: reconfiguring is enough
    kills_all_jobs: list[str]
    kills_jobs_on: dict[str, str]  # node, and why
    dropped_partitions: list[str]


def slurmd_restart_keys(release: Release) -> dict[str, str]:
    return RESTARTS_ALL if release >= releases.FIRST_WITH_REEXEC else RESTARTS_ALL | RESTARTS_OLD_SLURMD


def assess(old: Files, new: Files, release: Release) -> Impact:
    changed = _changed_keys(old, new, "slurm.conf")
    needs_restart = RESTARTS_ALL if release >= releases.FIRST_WITH_REEXEC else RESTARTS_ALL | RESTARTS_OLD_CONTROLLER
    restart = [needs_restart[key] for key in changed if key in needs_restart]

    old_nodes, new_nodes = (syntax.nodes(files.get("slurm.conf", "")) for files in (old, new))
    if release < releases.FIRST_TO_ADD_NODES_LIVE and old_nodes.keys() != new_nodes.keys():
        restart.append("the set of nodes")
    elif release < releases.FIRST_WITH_REEXEC and old_nodes != new_nodes:
        restart.append("node definitions")

    old_gpus, new_gpus = _gpus(old), _gpus(new)
    harmed = {node: "its GPUs change" for node in old_gpus if old_gpus[node] != new_gpus.get(node)}
    harmed.update({node: "it is no longer in the inventory" for node in old_nodes if node not in new_nodes})
    old_partitions, new_partitions = (syntax.partitions(files.get("slurm.conf", "")) for files in (old, new))
    fatal = [KILLS_JOBS[key] for key in changed if key in KILLS_JOBS]
    fatal += ["CgroupPlugin"] * ("cgroupplugin" in _changed_keys(old, new, "cgroup.conf"))
    return Impact(restart, fatal, harmed, sorted(old_partitions.keys() - new_partitions.keys()))


def _changed_keys(old: Files, new: Files, name: str) -> dict[str, str]:
    """In lower case, and as they are spelt there."""
    texts = old.get(name, ""), new.get(name, "")
    before, after = map(syntax.settings, texts)
    spelling = {key.lower(): key for key in re.findall(r"(\w+)\s*=", "\n".join(texts))}
    return {key: spelling[key] for key in sorted({*before, *after}) if before.get(key) != after.get(key)}


def classes(old: Files, new: Files, release: Release) -> dict[str, str]:
    """For each thing that changes, the worst that it takes or does."""
    effect = assess(old, new, release)
    keys = {**_changed_keys(old, new, "slurm.conf"), **_changed_keys(old, new, "cgroup.conf")}
    restarting, fatal = ({key.lower() for key in keys} for keys in (effect.restart_reasons, effect.kills_all_jobs))
    found = {
        name: FATAL if key in fatal else RESTART if key in restarting else RECONFIGURE for key, name in keys.items()
    }

    before, after = (syntax.nodes(files.get("slurm.conf", "")) for files in (old, new))
    nodes = {name for name in {*before, *after} if before.get(name) != after.get(name)} - effect.kills_jobs_on.keys()
    of_nodes = RESTART if restarting & {"the set of nodes", "node definitions"} else RECONFIGURE
    for names, kind in ((nodes, of_nodes), (set(effect.kills_jobs_on), FATAL)):
        found.update({f"node {hostlist.summary(names)}": kind} if names else {})

    was, will_be = (syntax.partitions(files.get("slurm.conf", "")) for files in (old, new))
    for name in sorted(name for name in {*was, *will_be} if was.get(name) != will_be.get(name)):
        found[f"partition {name}"] = RECONFIGURE if name in will_be else FATAL
    found.update(
        {name: RECONFIGURE for name in ("plugstack.conf", "topology.conf") if old.get(name, "") != new.get(name, "")}
    )
    return found


def in_words(found: Mapping[str, str]) -> str:
    return "What Slurm's changed settings take: " + "; ".join(f"{name}: {kind}" for name, kind in found.items())


def new_programs(old: Files, new: Files) -> list[str]:
    """Those that compute nodes must now have."""
    before, after = (syntax.settings(files.get("slurm.conf", "")) for files in (old, new))
    hooks = [path for key in ("prolog", "epilog") for path in after.get(key, []) if path not in before.get(key, [])]
    had_pyxis, has_pyxis = (PYXIS_CONF.stem in files.get("plugstack.conf", "") for files in (old, new))
    return hooks + ["pyxis"] * (has_pyxis and not had_pyxis)


def _gpus(files: Files) -> dict[str, tuple[list[str], list[str]]]:
    """By node, the types and counts of slurm.conf and the devices of gres.conf, which has none under AutoDetect."""
    in_gres_conf, found = syntax.nodes(files.get("gres.conf", "")), {}
    for node, lines in syntax.nodes(files.get("slurm.conf", "")).items():
        gres = (item for line in lines for item in line.get("gres", "").split(","))
        if counts := sorted(item for item in gres if item.partition(":")[0] == "gpu"):
            found[node] = counts, [line.get("file", "") for line in in_gres_conf.get(node, [])]
    return found


def casualties(impact: Impact, jobs: Mapping[str, list[str]], busy_partitions: Collection[str] = ()) -> list[str]:
    """In words, what the change would do to these jobs."""
    found = [f"changing {key} loses all {len(jobs)} queued and running jobs" for key in impact.kills_all_jobs if jobs]
    found += [f"the partition {name} has jobs" for name in impact.dropped_partitions if name in busy_partitions]
    busy = {node for nodes in jobs.values() for node in nodes}
    for why in sorted(set(impact.kills_jobs_on.values())):
        nodes = [node for node, reason in impact.kills_jobs_on.items() if reason == why and node in busy]
        if nodes:
            found.append(f"{hostlist.summary(nodes)} runs jobs, and {why}")
    return found
