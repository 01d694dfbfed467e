"""Nodes that boot an image and are never contacted: their records, and the plan for their image."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...module_utils._components._facts import KeptOnHead
from ...module_utils._components._records import Record
from ...module_utils._components._slurm import release as releases
from ...module_utils._system import _image_host as blanks
from ...module_utils._system._hardware import Gpu
from .._model._inventory import Inventory
from .._model._problems import Problems
from .._software._survey import Survey
from . import _monitoring, _names, _nodes
from ._slurm import _daemons, _declarations, _job_hooks, _slurm_files
from ._types import Head, Node, Plan


def records(
    inventory: Inventory,
    known: Mapping[str, Record],
    kept: KeptOnHead,
    problems: Problems,
    notices: Problems,
) -> dict[str, Record]:
    """A model's hardware is copied once, so that what befalls it later does not redefine them all."""
    found: dict[str, Record] = {}
    for host, model in inventory.booted.items():
        settings = inventory.settings[host]
        record = known[host] if known.get(host, {}).get("like") == model else known.get(model)
        if not record:
            notices.add(f"left out of the cluster until a run of site reaches {model}, which it is like", host)
        elif record.get("tcpxo") and settings.tcpxo_state == "present":
            problems.add(f"it is like {model}, and images cannot hold TCPXO; move it to slurm_compute", host)
        else:
            with problems.of(host):
                name = _names.of_booted_node(host, settings)
                gpus: list[Gpu] = [{**gpu, "uuid": None} for gpu in record["gpus"]]
                copy: Record = {
                    **record,
                    "like": model,
                    "hostname": name,
                    "address": str(settings.address),
                    "slurm_version": kept["versions"].get(name, record["slurm_version"]),
                    "gpus": gpus,
                }
                found[host] = _nodes.with_placement(copy, known.get(host, {}), kept["reports"].get(name))
    return found


def image_plan(surveys: Mapping[str, Survey]) -> Plan:
    """It has blanks where only the booted node can know the value."""
    oldest = min(releases.of(survey.slurm.version) for survey in surveys.values())
    first = next(iter(surveys.values()))
    slurm_conf, _ = _slurm_files.settings(first.settings, oldest, with_tcpxo=False)

    def node(survey: Survey) -> Node:
        hooks = _job_hooks.node_settings(survey.settings, blanks.NAME, {"gpus": []}, None, slurm_conf)
        hooks.update(gpus=None, booted=True)  # no record, which is not the same as no GPUs
        hooks.update(imex=survey.wanted["imex"])
        return Node(blanks.NAME, blanks.ADDRESS, blanks.GPUS, [], hooks)

    return Plan(
        image=True,
        head=Head(first),
        nodes={host: node(survey) for host, survey in surveys.items()},
        monitoring=_monitoring.at(first, None, None),
        addresses=[blanks.ADDRESS],
        plugstack=_declarations.plugstack_lines(_declarations.load(), first.settings, oldest),
        slurm=replace(_daemons.settings(slurm_conf, oldest, []), conf_server=blanks.CONTROLLER),
    )
