"""What we add to a Slurm that someone else set up. A key in our file replaces the site's, so each is merged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._components._records import Record
from ....module_utils._components._slurm import plugstack, syntax
from ....module_utils._components._slurm import release as releases
from ....module_utils._components._slurm.foreign import Site
from ....module_utils._components._slurm.release import Release
from ....module_utils._shared import hostlist
from ..._model import _settings
from ..._model._inventory import COMPUTE, Inventory
from ..._model._problems import Problems
from ..._model._settings import Settings
from ..._model._slurm_values import Values
from ..._software._survey import Survey
from . import _declarations
from ._job_hooks import CHAINED, conflicts
from ._slurm_files import SlurmFiles, tcpxo_hosts

# They shape a slurm.conf of ours.
UNUSED = ("slurm_conf", "slurm_conf_lines", "cgroup_conf", "gres_conf_lines", "slurm_partitions", "slurm_features")
READ_BY_THE_PLAN = ("PrivateData", "PropagateResourceLimits")


def build(
    inventory: Inventory, records: Mapping[str, Record], node_names: Mapping[str, str], site: Site, notices: Problems
) -> SlurmFiles:
    compute = [host for host in inventory.groups[COMPUTE] if host in records]
    problems, known = Problems(), set(site["nodes"])
    for host in (host for host in compute if node_names[host] not in known):
        problems.add("Slurm has no node of that name; set gpuops_node_name, or take it out of slurm_compute", host)
    problems.refuse()
    oldest = min(releases.of(record["slurm_version"]) for record in records.values())
    files = additions(inventory.shared, site, oldest, [] if tcpxo_hosts(inventory, records) else ["tcpxo"], notices)
    partitions = re.findall(
        r"(?m)^(PartitionName=\S+) .*? (MaxNodes=\S+) .*? (Nodes=\S+) .*? (State=\S+)", site["partitions"]
    )
    nodes = [f"NodeName={node_names[host]}" for host in compute]
    return replace(files, nodes=nodes, partitions=[" ".join(words) for words in partitions])


def additions(settings: Settings, site: Site, oldest: Release, left_out: list[str], notices: Problems) -> SlurmFiles:
    for name in (name for name in UNUSED if getattr(settings, name) != _settings.default(name)):
        notices.add(f"gpuops_{name} has no effect, since this Slurm's configuration is the site's own")
    declarations = [item for item in _declarations.load() if item["role"] not in ("slurm_controller", *left_out)]
    theirs = _values_of(site, declarations)
    known = _declarations.with_derived(settings).replace({"slurm_conf": _yielding(theirs, declarations, settings)})
    merged = _declarations.merge(declarations, "slurm.conf", known, oldest)
    if "PropagateResourceLimits" in merged:  # Slurm takes only one of the two
        merged.update({"PropagateResourceLimitsExcept": None})
    if settings.job_hooks_state == "present":
        for key, (value, why) in conflicts(merged, settings.hooks_interval).items():
            merged.update({key: value})
            notices.add(f"while this cluster is joined, {key} is {merged.get(key)} and not {theirs[key]}: {why}")
    unchanged = set(Values(theirs).pairs())
    lines = _declarations.plugstack_lines(declarations, settings, oldest)
    return SlurmFiles(
        slurm_conf=merged,
        cgroup_conf=Values(),
        nodes=[],
        partitions=[],
        gres=[],
        plugstack=plugstack.not_listed(site["plugstack"], lines),
        cpus={},
        included=[pair for pair in merged.pairs() if pair not in unchanged],
    )


def _yielding(
    theirs: dict[str, str], declarations: list[_declarations.Declaration], settings: Settings
) -> dict[str, Any]:
    """The site's values, without those for which one of our variables has been set."""
    given = {name for name in _settings.marked("cluster_wide") if getattr(settings, name) != _settings.default(name)}
    left: dict[str, Any] = dict(theirs)
    for key, value in (
        pair for item in declarations for kind in ("defaults", "required") for pair in item.get(kind, {}).items()
    ):
        for option, name in re.findall(r"(\w+=|)\$(\w+)", str(value)):
            if name in given and key in left:
                left[key] = [item for item in theirs[key].split(",") if not item.lower().startswith(option)]
    return left


def _values_of(site: Site, declarations: list[_declarations.Declaration]) -> dict[str, str]:
    """The site's values for the keys that concern us."""
    given = syntax.settings(site["slurm_conf"])
    keys = [key for item in declarations for kind in ("defaults", "required", "at_least") for key in item.get(kind, ())]
    return {key: given[key.lower()][-1] for key in (*keys, *READ_BY_THE_PLAN) if key.lower() in given}


def hook_settings(site: Site, survey: Survey, node_name: str) -> dict[str, Any]:
    given = syntax.settings(site["slurm_conf"])
    # From there on Slurm itself runs every Prolog and Epilog, the site's before ours.
    runs_all = releases.of(survey.slurm.version) >= releases.FIRST_WITH_SEVERAL_PROLOGS
    ours_to_run = {hook: key for hook, key in CHAINED.items() if hook == "health" or not runs_all}
    if given.get("healthcheckinterval", ["0"])[-1] == "0":  # the site has its own program switched off
        del ours_to_run["health"]
    return {
        "chained": {hook: given[key.lower()][-1:] for hook, key in ours_to_run.items() if key.lower() in given},
        "slurm_minors": _minors((survey.joined or {})["gres"], node_name),
    }


def _minors(gres_conf: str, node_name: str) -> list[int]:
    """Slurm numbers GPUs in the order of gres.conf's files. With NVML's detection, that is PCI order, like ours."""
    lines = [dict(pairs) for pairs in syntax.lines(gres_conf)]
    own = [line for line in lines if "nodename" not in line or node_name in hostlist.expand(line["nodename"])]
    if [line["autodetect"].lower() for line in own if "autodetect" in line][-1:] in (["nvml"], ["nvidia"]):
        return []
    files = (name for line in own if line.get("name") == "gpu" for name in hostlist.expand(line.get("file", "")))
    return [int(match[1]) for name in files if (match := re.fullmatch(r"/dev/nvidia(\d+)", name))]
