"""The steps of what runs around jobs: the gpuops command, the SPANK plugin, the hooks, NCCL Inspector and TCPXO."""

from __future__ import annotations

import hashlib
import tempfile
import zipfile
from pathlib import Path

from ...module_utils._components import _job_hooks, _nccl_inspector, _preconf, _repair, _runtime, _spank
from ...module_utils._components._tcpxo import helper, node
from ...module_utils._system._package_manager import Repository
from .._model._paths import COLLECTION
from .._planner import _spank as builds
from .._software import _scripts, _tcpxo, _wheels
from .._software._survey import Survey
from . import _templates
from ._progress import Progress
from ._step import Result, Step, step_of

SOURCE = COLLECTION / "src"
LAUNCHERS = {"gpuops": "cli", "hook": "hooks.entry", "service": "services"}
NODE_WHEELS, ANALYSIS_WHEELS = ["nvidia_ml_py", "py_spy"], ["duckdb", "jinja2", "markupsafe", "pyyaml"]
SERVICE = "/opt/gpuops/current/bin/service"
IDLE_TEST_HOURS = 12
NO_INSPECTOR = (
    "NCCL Inspector is not installed, because gpuops_nccl_inspector_libraries is empty. Nebius publishes it as the "
    "package libnccl-profiler-inspector (github.com/nebius/slurm-deb-packages); NVIDIA's instructions for building "
    "it are in plugins/profiler/inspector of github.com/NVIDIA/nccl. See docs/nccl-inspector.md."
)


@step_of("runtime")
def runtime(step: Step) -> None:
    facts = step.survey.facts
    names = NODE_WHEELS + (ANALYSIS_WHEELS if step.survey.kinds & {"head", "login"} else [])
    wheels = _wheels.select(names, facts["python"]["version"], facts["architecture"])
    found = (path for path in sorted(SOURCE.glob("gpuops/**/*")) if path.is_file() and path.suffix != ".pyc")
    source = {str(path.relative_to(SOURCE)): path.read_bytes() for path in found}
    launchers = {name: step.template("launcher.j2", module=module) for name, module in LAUNCHERS.items()}
    release = hashlib.sha256(repr((source, wheels, launchers)).encode()).hexdigest()[:12]
    parameters = _runtime.Parameters(state=step.state, release=release, launchers=launchers, archives=[])

    def with_files() -> _runtime.Parameters:
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(packed := Path(scratch, "gpuops.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in source.items():
                    archive.writestr(name, content)
            paths = [packed, *(_wheels.obtain(wheel, step.settings.wheel_directory) for wheel in wheels)]
            return {**parameters, "archives": [step.task.send(path) for path in paths]}

    step.task.change(_runtime.converge, parameters, with_files=with_files)


def _build(step: Step, survey: Survey, library: str | None = None) -> str | None:
    """On the task's target, which keeps the build. With a `library`, it only keeps that."""
    packagings = survey.system.slurm.values()
    parameters = _spank.Parameters(
        name=builds.build_name(survey),
        sources=builds.sources(),
        packages=survey.system.packages("spank_plugin"),
        slurm=survey.slurm.installation("headers"),
        prefix=survey.joined["prefix"] if survey.joined else None,
        headers_of={names["base"]: names["headers"] for names in packagings},
        library=library,
    )
    return step.change(_spank.build, parameters)["library"]


def _builder(step: Step, host: str) -> Survey:
    return step.plan.head.survey if host == step.plan.head.host else step.task.store.survey(host) or step.survey


@step_of("spank_plugin", "build", once=True)
def build_plugin(step: Step) -> None:
    survey = _builder(step, step.task.target)
    (step.task.store / "builds" / builds.build_name(survey)).put(_build(step, survey))


@step_of("spank_plugin", "keep", once=True)
def keep_builds_on_head(step: Step) -> None:
    for survey in (_builder(step, host) for host in step.plan.spank.builders if host != step.plan.head.host):
        if library := (step.task.store / "builds" / builds.build_name(survey)).get():
            _build(step, survey, library)


@step_of("spank_plugin")
def spank_plugin(step: Step) -> None:
    library = _plugin_for(step) if step.wanted else None
    step.change(_spank.install, _spank.Plugin(state=step.state, library=library))


def _plugin_for(step: Step) -> str | None:
    """It is built once for all hosts of a kind, so that few need a compiler. Every image builds its own."""
    name = builds.build_name(step.survey)
    if step.plan.image:
        return _build(step, step.survey)
    if library := step.plan.spank.libraries.get(name):
        return library
    shared = step.task.store / "builds" / name
    if not step.own_survey.application:
        return shared.get() or None
    with shared.locked():
        if not (library := shared.get()):
            shared.put(library := _build(step, step.survey))
            return library
    # Whichever host comes first in the next run then has it.
    return _build(step, step.survey, library)


@step_of("job_hooks")
def job_hooks(step: Step) -> None:
    if step.node.hooks is not None:
        step.change(
            _job_hooks.converge,
            _job_hooks.Parameters(
                **step.declared(), settings=step.node.hooks, scripts=_scripts.of_hooks(step.settings)
            ),
        )
    # Before sackd, a login node of ours is a node to Slurm, although it runs no job.
    if step.node.hooks is not None or not step.plan.alone:
        (step.task.store / "has hooks" / step.node.name).put(True)


@step_of("repair")
def repair(step: Step) -> None:
    settings, parts = step.settings, step.component.options
    kinds = [kind for kind in parts if kind in step.survey.kinds and not (step.plan.image and kind == "head")]
    idle_hours = settings.repair_idle_test_hours
    parameters = _repair.Parameters(
        **step.declared(),
        units=[unit for kind in kinds for unit in parts[kind]["units"]],
        script=_scripts.of_repair(settings) if "compute" in kinds else None,
        settings={
            "furthest": settings.repair or ("reset" if settings.manage_slurm else "off"),
            "requeue": settings.repair_requeue,
            "limit": settings.repair_limit,
            "same_fault": settings.repair_same_fault,
            "per_week": settings.repair_per_week,
            "blocked_seconds": settings.repair_blocked_seconds,
            "idle_test_hours": IDLE_TEST_HOURS * settings.manage_slurm if idle_hours is None else idle_hours,
            "has_script": bool(settings.repair_script),
            "other_duty": _other_duty(step),
        },
    )
    parameters["files"] = step.files(entry for kind in kinds for entry in parts[kind]["files"])
    step.change(_repair.converge, parameters)


def _other_duty(step: Step) -> str:
    """A node that boots an image is only a compute node, whatever else the image could be."""
    host, kinds, plan = step.task.host, step.survey.kinds, step.plan
    duties = {
        "the controller": "head" in kinds,
        "a login node": "login" in kinds,
        "an NFS server": host in plan.shares.servers,
        "the monitoring host": host == plan.monitoring.host,
    }
    return "" if plan.image else next((duty for duty, has_it in duties.items() if has_it), "")


@step_of("nccl_inspector", "dump_root", once=True)
def dump_root(step: Step) -> Result:
    if not step.plan.dump_keeper or step.plan.alone:
        return None
    if step.wanted or "nccl_inspector" in step.survey.facts["components"]:
        _keep_dumps(step)
    lacks_library = step.settings.nccl_inspector_state == "present" and not step.survey.wanted["nccl_inspector"]
    return {"note": NO_INSPECTOR} if lacks_library else None


def _keep_dumps(step: Step) -> None:
    parameters = _nccl_inspector.Dumps(
        state=step.state,
        packages=[],
        files=step.files(step.component.options["pruning_files"]),
        sources=[],
        dump_root=step.settings.nccl_dump_root,
        required=step.survey.wanted["nccl_inspector"],
    )
    (step.task.store / "token" / step.settings.nccl_dump_root).put(
        step.change(_nccl_inspector.keep_dumps, parameters)["token"] or ""
    )


@step_of("nccl_inspector")
def nccl_inspector(step: Step) -> None:
    task, settings, has_library = step.task, step.settings, step.survey.wanted["nccl_inspector"]
    token, application = task.store / "token" / settings.nccl_dump_root, step.own_survey.application
    if application and step.plan.alone and not step.plan.verify_only:
        progress = Progress(task, application)
        if task.host == step.plan.dump_keeper:
            _keep_dumps(step)
        progress.wait(lambda: token.get() is not None or progress.have_ended([step.plan.dump_keeper]))
    if application and step.wanted and not has_library and step.survey.wanted["nccl_inspector_preconf"]:
        task.warnings.append(NO_INSPECTOR)
    declared = step.declared()
    declared["sources"] = declared["sources"] if has_library else []
    parameters = _nccl_inspector.Parameters(
        **declared,
        roots=settings.nccl_roots,
        nccl_version=settings.nccl_version if has_library else None,
        dump_root=settings.nccl_dump_root,
        # A head that neither runs nor submits jobs need not mount it.
        token=token.get() if step.survey.kinds & {"compute", "login"} else None,
    )
    step.change(_nccl_inspector.converge, parameters)


@step_of("nccl_inspector_preconf")
def preconf(step: Step) -> None:
    """The host itself needs nothing here: its plugin comes from spank_plugin, and its line from Slurm's files."""
    if step.settings.nccl_roots or step.plan.image:
        lines = [line for line in step.plan.plugstack if _spank.PLUGIN.name in line]
        parameters = _preconf.Parameters(
            state=step.state, roots=step.settings.nccl_roots, image=step.plan.image, plugstack=lines
        )
        step.change(_preconf.converge, parameters)


@step_of("tcpxo")
def tcpxo(step: Step) -> None:
    settings, pair = step.settings, _tcpxo.pair(step.settings)
    options, wrapper = step.component.options["container_options"], [SERVICE, "rxdm", str(pair.health_port)]
    transport = Repository(
        url=settings.tcpxo_transport_url,
        suite=step.os["transport_suite"],
        key_url=f"{settings.tcpxo_transport_url}/{step.os['transport_key']}",
        fingerprint=settings.tcpxo_transport_fingerprint,
    )
    parameters = helper.Parameters(
        **step.declared(),
        node_name=step.node.name,
        release=pair.release,
        plugin_image=pair.plugin_image,
        rxdm_image=pair.rxdm_image,
        units=_templates.container_units("gpuops-rxdm", pair.rxdm_image, options, pair.arguments, wrapper, gpus=True),
        profile=step.template("profile.sh.j2"),
        rxdm=settings.tcpxo_rxdm,
        ready_seconds=settings.tcpxo_ready_seconds,
        boot_seconds=settings.tcpxo_boot_seconds,
        idle_seconds=settings.tcpxo_idle_seconds,
        repository=Repository(url=settings.tcpxo_repository_url, suite=step.os["suite"]),
        other_repositories=[transport],
    )
    step.change(node.converge, parameters)
