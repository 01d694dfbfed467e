"""The steps of the exporters, Prometheus, Alertmanager and Grafana, and of the reports on jobs."""

from __future__ import annotations

import re

from ...module_utils._components import _firewall, _software
from ...module_utils._components._monitoring import (
    alertmanager,
    dcgm_exporter,
    grafana,
    node_exporter,
    prometheus,
    trial_alert,
)
from ...module_utils._shared.errors import Failure
from ...module_utils._system._package_manager import Repository
from .._model._paths import ROLES
from .._planner import _monitoring
from .._software import _counters, _pins, _receivers
from . import _templates
from ._step import Result, Step, declared_software, step_of

OUR_PORTS, ALERTMANAGER_PORT = (942, 943, 944), 9093  # job records, incidents and usage
IDLE_TIME = r"for: \w+(?= +# gpuops_idle_seconds)"


@step_of("firewall")
def firewall(step: Step) -> None:
    exporters = (component.scrape["port"] for component in _monitoring.exporters())
    ports = sorted({*OUR_PORTS, _monitoring.PROMETHEUS_PORT, ALERTMANAGER_PORT, *exporters})
    rules = step.template("firewall.nft.j2", ports=ports)
    step.change(_firewall.converge, _firewall.Parameters(**step.declared(), rules=rules))


@step_of("node_exporter")
def host_metrics(step: Step) -> None:
    parameters = node_exporter.Parameters(
        **step.declared(), port=step.exporter_port(), unit=step.os["unit"], user="node-exporter"
    )
    step.change(node_exporter.converge, parameters)


@step_of("dcgm_exporter")
def gpu_metrics(step: Step) -> None:
    nvidia, settings, options = step.survey.nvidia, step.settings, step.component.options
    counters = _counters.files(settings.dcgm_exporter_counters, nvidia.exporter_version)
    wrapper, command = (
        options["wrapper"],
        [
            f"--address=127.0.0.1:{step.component.scrape['port']}",
            "--remote-hostengine-info=localhost:5555",
            f"--collect-interval={settings.monitoring_interval * 1000}",
            f"--collectors={dcgm_exporter.DIRECTORY}/counters.csv",
        ],
    )
    units = _templates.container_units(
        "dcgm-exporter", nvidia.exporter_image, options["container_options"], command, wrapper, gpus=True
    )
    parameters = dcgm_exporter.Parameters(
        state=step.state,
        port=step.exporter_port(),
        gpus=len(step.survey.facts["gpus"]),
        image=nvidia.exporter_image if settings.dcgm_exporter_method == "container" else None,
        versions=nvidia.exporter_packages,
        other_repositories=nvidia.other_repositories,
        units={**units, "package": step.template("unit.j2", wrapper=wrapper, command=command)},
        counters=counters.contents,
        places=counters.places,
    )
    step.change(dcgm_exporter.converge, parameters)


@step_of("job_reports")
def job_reports(step: Step) -> None:
    """Only compute nodes have job records to hand out."""
    parameters = declared_software(step)
    if "compute" not in step.survey.kinds:
        parameters["units"] = []
        parameters["files"] = [{**entry, "restarts": None} for entry in parameters["files"]]
    step.change(_software.converge, parameters)


@step_of("usage")
def ledger(step: Step) -> None:
    """Of two heads only the first has it, or idle jobs would be told twice."""
    parameters = declared_software(step)
    if step.task.host in list(step.plan.heads)[1:]:
        parameters["state"] = "absent"
    step.change(_software.converge, parameters)


@step_of("prometheus", once=True)
def server(step: Step) -> None:
    jobs = [component.scrape["job"] for component in _monitoring.exporters()]
    parameters = prometheus.Parameters(
        **step.declared(),
        port=step.port(str(step.plan.monitoring.address), _monitoring.PROMETHEUS_PORT),
        server=step.survey.wanted["prometheus_server"],
        retention_gb=step.settings.prometheus_retention_gb,
        configuration={
            "prometheus.yml": step.template("prometheus.yml.j2", jobs=jobs),
            "rules/recording.yml": step.file("recording.yml"),
            "rules/alerts.yml": re.sub(IDLE_TIME, f"for: {step.settings.idle_seconds}s", step.file("alerts.yml")),
        },
        targets=step.plan.targets,
    )
    step.change(prometheus.converge, parameters)


@step_of("alertmanager", once=True)
def alerts(step: Step) -> None:
    settings = step.settings_with_secrets()
    configuration = _receivers.added_to(step.file("alertmanager.yml"), settings)
    parameters = alertmanager.Parameters(
        **step.declared(),
        address=f"127.0.0.1:{ALERTMANAGER_PORT}",
        unit=step.os["unit"],
        user="alertmanager",
        configuration=configuration,
    )
    step.change(alertmanager.converge, parameters, configuration)
    if step.wanted and not settings.alertmanager_receivers:
        step.task.warnings.append(
            "alerts reach nobody, because gpuops_alertmanager_receivers is empty; see docs/monitoring.md"
        )


@step_of("verify", "alert", once=True)
def send_test_alert(step: Step) -> Result:
    survey = step.plan.monitoring.survey
    if not survey.wanted["alertmanager"]:
        raise Failure("gpuops_verify_alert needs our own Alertmanager, which this cluster does not have")
    parameters = trial_alert.Parameters(
        address=f"127.0.0.1:{ALERTMANAGER_PORT}",
        unit=survey.system.of_role("alertmanager")["unit"],
        cluster=step.settings.cluster_name,
        severity=str(step.settings.verify_alert),
        ways=_receivers.ways(step.settings_with_secrets()),
    )
    return step.task.change(trial_alert.send, parameters, kind="waits")


@step_of("grafana", once=True)
def dashboards(step: Step) -> None:
    settings = step.settings
    variables = {
        re.sub(r"\W", "_", f"GF_{section}_{key}").upper(): str(value).lower() if isinstance(value, bool) else str(value)
        for sections in (step.component.options["settings"], step.settings_with_secrets().grafana_settings)
        for section, values in sections.items()
        for key, value in values.items()
    }
    environment = "\n".join(_assignment(name, variables[name]) for name in sorted(variables))
    parameters = grafana.Parameters(
        **step.declared(),
        repository=Repository(
            url=settings.grafana_repository_url,
            suite=step.os["suite"],
            key_url=f"{settings.grafana_repository_url.rstrip('/')}/gpg.key",
            fingerprint=settings.grafana_repository_fingerprint,
        ),
        version=settings.grafana_version or _pins.table()["grafana"]["default"],
        version_asked=settings.grafana_version is not None,
        environment=environment,
        dashboards={path.name: path.read_text() for path in ROLES.glob("grafana/files/dashboards/*.json")},
    )
    step.change(grafana.converge, parameters, environment)


def _assignment(name: str, value: str) -> str:
    """As systemd reads an EnvironmentFile."""
    return '{}="{}"'.format(name, re.sub(r'(["\\`$])', r"\\\1", value))
