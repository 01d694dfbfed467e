"""The container engine for services, and the one way in which a service runs in it."""

from __future__ import annotations

import base64
import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from .._shared.errors import Failure
from .._system import _files, _systemd
from .._system._commands import SYSTEM_PATH, attempt, complaint, run
from .._system._host import STATE_DIRECTORY, Component, Host
from .._system._package_manager import Repository
from .._system._packages import manager
from .._system._versions import numbers

CREDENTIALS = Path("/etc/gpuops/registries/config.json")
DAEMON_JSON = Path("/etc/docker/daemon.json")
TOOLKIT = (
    "nvidia-container-toolkit",
    "nvidia-container-toolkit-base",
    "libnvidia-container-tools",
    "libnvidia-container1",
)
BREAKS_ENROOT = "1.17.7"
FIRST_PODMAN_WITH_CDI = (4, 1)
# From this toolkit on, the description of the GPUs has a field for which podman 4 refuses all of it.
FIRST_WITH_ADDITIONAL_GIDS = (1, 19)
WITHOUT_ADDITIONAL_GIDS = "Environment=NVIDIA_CTK_CDI_GENERATE_FEATURE_FLAGS=no-additional-gids-for-device-nodes"
# Docker looks for the toolkit only when it starts, and until then refuses --gpus. It learns a runtime by a reload.
TOOLKIT_CAME_AFTER_DOCKER = STATE_DIRECTORY / "toolkit-came-after-docker"
DOCKER = "docker.service"
PULL_SECONDS = 3600
HELPER_PATH = f"{SYSTEM_PATH}:/usr/local/lib/google-cloud-sdk/bin:/snap/bin"


class Parameters(Component):
    version: str  # how it starts
    version_asked: bool  # replace another version that is installed
    other_repositories: list[Repository]
    tell_docker: bool  # add the nvidia runtime to daemon.json
    registries: list[Mapping[str, Any]] | None  # None keeps the stored credentials


class Service(TypedDict):
    state: str
    name: str
    image: str
    units: dict[str, str]  # by engine


def engine() -> str:
    """By its daemon, since podman can pose as the docker command."""
    return "docker" if shutil.which("dockerd", path=SYSTEM_PATH) else "podman"


def toolkit_version() -> str | None:
    return manager.installed_versions(TOOLKIT[:1]).get(TOOLKIT[0])


def converge_engine(host: Host, parameters: Parameters) -> None:
    present = parameters["state"] == "present"
    host.files(parameters["files"], present=present)
    if not present:
        host.file(CREDENTIALS, None, secret=True, save_original=False)
        host.release_packages(TOOLKIT)
        return
    installed = toolkit_version() or ""
    if not parameters["version_asked"] and installed.startswith(f"{BREAKS_ENROOT}-"):
        raise Failure(
            f"the container toolkit {installed} breaks enroot; set gpuops_container_toolkit_version to replace it"
        )
    if engine() == "podman" and not _podman_passes_gpus():
        host.packages(parameters["packages"])
    if engine() == "docker":
        if not installed and _systemd.state(DOCKER).active:
            host.file(TOOLKIT_CAME_AFTER_DOCKER, "", save_original=False)
        if parameters["tell_docker"] or TOOLKIT_CAME_AFTER_DOCKER.exists():
            _tell_docker(host)
    if parameters["version_asked"] or not installed:
        host.pinned_packages(
            dict.fromkeys(TOOLKIT, parameters["version"]), other_repositories=parameters["other_repositories"]
        )
    if engine() == "docker" and not _systemd.state(DOCKER).active:
        host.service(DOCKER)
    if parameters["registries"] is not None:
        _store_credentials(host, parameters["registries"])


def _podman_passes_gpus() -> bool:
    version = re.search(r"version (\S+)", attempt("podman", "--version").stdout)
    return version is not None and numbers(version[1]) >= FIRST_PODMAN_WITH_CDI


def unit_for_this_host(units: Mapping[str, str]) -> str:
    """Of a service's units for each engine, the one for this host, with the way to its GPUs that works here."""
    unit = units[engine()]
    if engine() == "docker":
        by_runtime = '"--runtime=nvidia" "--env=NVIDIA_VISIBLE_DEVICES=all" "--env=NVIDIA_DRIVER_CAPABILITIES=all"'
        return unit.replace('"--gpus=all"', by_runtime, 1) if TOOLKIT_CAME_AFTER_DOCKER.exists() else unit
    if numbers(toolkit_version() or "") >= FIRST_WITH_ADDITIONAL_GIDS:
        return unit.replace("ExecStartPre=nvidia-ctk", f"{WITHOUT_ADDITIONAL_GIDS}\nExecStartPre=nvidia-ctk", 1)
    return unit


def with_nvidia_runtime(text: str) -> str:
    """The file as it is, if it has one."""
    try:
        settings = json.loads(text.removeprefix("\ufeff").strip() or "{}")
        if "nvidia" in settings.setdefault("runtimes", {}):
            return text
        settings["runtimes"]["nvidia"] = {"path": "nvidia-container-runtime", "args": []}
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise Failure(f"{DAEMON_JSON} was left alone, since it is not what Docker reads: {error}") from error
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"


def _tell_docker(host: Host) -> None:
    before, unit = _files.read_text(DAEMON_JSON), DOCKER
    if (after := with_nvidia_runtime(before)) != before:
        # It may hold a proxy's password.
        host.edit(DAEMON_JSON, after, restarts=unit, secret=True)
    # Reloading takes up runtimes, and stops no container.
    if host.restart_owed(unit) and _systemd.state(unit).active and host.intend(f"reload {unit}"):
        run("systemctl", "reload", unit)
    host.restarted(unit)


def _store_credentials(host: Host, registries: list[Mapping[str, Any]]) -> None:
    """In the format that Docker and podman share, apart from root's own."""
    logins = {
        entry["registry"]: f"{entry['username']}:{entry['password']}" for entry in registries if not entry["helper"]
    }
    helpers = {entry["registry"]: entry["helper"] for entry in registries if entry["helper"]}
    for helper in helpers.values():
        if not shutil.which(f"docker-credential-{helper}", path=HELPER_PATH):
            raise Failure(
                f"gpuops_registries names the helper {helper}, but docker-credential-{helper} is not installed"
            )
    auths = {registry: {"auth": base64.b64encode(login.encode()).decode()} for registry, login in logins.items()}
    text = json.dumps({"auths": auths, "credHelpers": helpers}, indent=1) + "\n"
    host.file(CREDENTIALS, text, mode=0o600, secret=True, save_original=False)


def credentials_for(image: str, stored: str) -> str:
    """On Google's machines, its registries take the machine's own account, unless the site has named another."""
    registry, known = image.partition("/")[0], json.loads(stored or '{"auths": {}, "credHelpers": {}}')
    named = registry in known["auths"] or registry in known["credHelpers"]
    if registry.endswith(".pkg.dev") and not named and shutil.which("docker-credential-gcloud", path=HELPER_PATH):
        known["credHelpers"][registry] = "gcloud"
    return json.dumps(known)


def pull(host: Host, image: str) -> None:
    if attempt(engine(), "image", "inspect", image).returncode and host.intend(f"pull {image}"):
        with tempfile.TemporaryDirectory(dir="/run") as private:
            file = Path(private, CREDENTIALS.name)
            file.write_text(credentials_for(image, _files.read_text(CREDENTIALS)))
            env = {"DOCKER_CONFIG": private, "REGISTRY_AUTH_FILE": str(file), "PATH": HELPER_PATH}
            result = attempt(engine(), "pull", "--quiet", image, timeout=PULL_SECONDS, env=env)
        if result.returncode:
            raise Failure(f"cannot pull {image}: {complaint(result)}\nCredentials go into gpuops_registries.")


def converge_service(host: Host, parameters: Service) -> None:
    unit = f"{parameters['name']}.service"
    path = Path("/etc/systemd/system", unit)
    if parameters["state"] == "absent":
        host.disable(unit)
        host.files([{"path": str(path)}], present=False)
        return
    pull(host, parameters["image"])
    with host.undone_on_failure(path, restart=unit):
        host.file(path, unit_for_this_host(parameters["units"]), restarts=unit)
        host.service(unit, lambda: _not_running(parameters["name"]))


def _not_running(name: str) -> str:
    result = attempt(engine(), "container", "inspect", "--format={{.State.Running}}", name)
    return "" if result.stdout.strip() == "true" else "its container is not running"
