"""The plan for one host, where a role or a module is applied without our inventory groups."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._components._slurm import release as releases
from ...module_utils._components._slurm.foreign import Site
from ...module_utils._components._surroundings import Surroundings
from ...module_utils._shared.errors import Failure
from .._checks import _compatibility
from .._model import _components
from .._model._problems import Problems
from .._software._survey import Survey
from . import _monitoring, _node_records, _nodes
from ._slurm import _declarations, _job_hooks, _joined
from ._types import Head, Node, Plan

# The keys of hooks.json that site works out from the whole cluster.
FROM_SITE = (
    "node_name",
    "gpus",
    "ports",
    "memory_mb",
    "cpus",
    "private_jobs",
    "chained",
    "slurm_minors",
    "clique",
    "imex",
)


def plan(survey: Survey, role: str, around: Surroundings, ssh_address: str, dump_keeper: str) -> Plan:
    host, settings, site = survey.host, survey.settings, around["site"]
    problems, notices = Problems(), Problems()
    with problems.of(host):
        (_compatibility.check_host if needs_slurm(survey, role) else _compatibility.check_system)(survey)
        record, lost = _nodes.refreshed(around["record"], survey, ssh_address)
        if "compute" in survey.kinds:
            _node_records.review_compute_node(host, survey, lost, problems, notices)
    problems.refuse()
    name = settings.node_name or around["node_name"] or record["hostname"]
    found = Plan(
        alone=True,
        joined=True,
        verify_only=around["managed"],
        head=Head(survey),
        nodes={host: Node(name, record["address"], len(record["gpus"]), record["ports"], None)},
        monitoring=_monitoring.at(survey, None, None),
        addresses=around["peers"] if around["managed"] else sorted({*around["peers"], record["address"]}),
        changed_records={host: record} if record != around["record"] else {},
        dump_keeper=dump_keeper,
    )
    if site:
        if "compute" in survey.kinds and name not in site["nodes"]:
            raise Failure(f"Slurm has no node {name}; set gpuops_node_name to this host's name in Slurm")
        oldest = releases.of(survey.slurm.version)
        left_out = [] if survey.wanted["tcpxo"] and not around["managed"] else ["tcpxo"]
        files = _joined.additions(settings, site, oldest, left_out, notices)
        if around["managed"]:
            _refuse_changes_to_slurm(survey, role, site, files.included)
        hooks = _job_hooks.node_settings(settings, name, record, None, files.slurm_conf)
        from_site = {key: value for key, value in around["hooks"].items() if key in FROM_SITE}
        hooks.update(from_site or _joined.hook_settings(site, survey, name))
        node = replace(found.nodes[host], hooks=hooks if "compute" in survey.kinds else None)
        found = replace(found, nodes={host: node}, included=files.included, plugstack=files.plugstack)
    return replace(found, warnings=notices.lines())


def needs_slurm(survey: Survey, role: str) -> bool:
    roles = _components.with_prerequisites(role, survey.settings)
    return _components.changes_slurm(role, survey.settings) or "spank_plugin" in roles


def _refuse_changes_to_slurm(survey: Survey, role: str, site: Site, included: list[str]) -> None:
    """On a cluster that site manages, its next run would undo them."""
    lines = _declarations.plugstack_lines(_declarations.load(), survey.settings, releases.of(survey.slurm.version))
    words = (word for line in lines if not line.startswith("include") for word in line.split())
    missing = [*included, *(word for word in words if word not in site["plugstack"].split())]
    component = _components.declared()[role]
    removes = component.state and getattr(survey.settings, component.state) == "absent"
    if missing or removes:
        change = f"add {', '.join(missing[:5])} to" if missing else f"take {role} out of"
        raise Failure(
            f"Nothing was changed, because this would {change} Slurm's files, which the playbook site manages on this "
            "cluster. Set the role's variables in the inventory, and run site."
        )
