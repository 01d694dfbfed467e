"""Refuses hosts and Slurm releases that cannot work, alone or together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._components._facts import Facts
from ...module_utils._components._slurm import release as releases
from ...module_utils._components._slurm.install import UID as SLURM_UID
from ...module_utils._components._slurm.release import Release
from ...module_utils._shared.errors import Failure
from .._model import _systems
from .._model._problems import Problems
from .._software._survey import Survey

MUNGE_SECONDS, NOTICEABLE_SECONDS = 300, 5
OWN_PACKAGES = "build or get slurm-smd packages, and set gpuops_slurm_packages=slurm-smd with gpuops_slurm_repository"


def check_system(survey: Survey, *, running: bool = True) -> None:
    """`running` is false for an image, which has no systemd yet and will boot on another kernel."""
    facts = survey.facts
    if facts["os"] not in _systems.supported():
        supported = ", ".join(_systems.supported())
        raise Failure(
            f"{facts['os']} is not supported; install one of {supported}, or take the host out of the inventory"
        )
    if running and not facts["systemd"]:
        raise Failure("systemd is not running; boot the host, or use the image playbook if it is an image")


def check_host(survey: Survey, *, running: bool = True, upgrading: bool = False) -> None:
    check_system(survey, running=running)
    facts, slurm, settings = survey.facts, survey.slurm, survey.settings
    if survey.joined:
        if not survey.joined.get("version"):
            raise Failure(f"{survey.joined['problem']}; set gpuops_slurm_prefix and gpuops_slurm_conf_path")
        _check_release(releases.of(slurm.version), facts)
        return
    if slurm.other_packages:
        raise Failure(
            f"{slurm.other_packages[0]} is installed, but gpuops_slurm_packages is {settings.slurm_packages}; "
            "change the variable, or remove the other Slurm"
        )
    if not slurm.version:
        raise Failure(
            f"its repositories offer no {slurm.base}; check that it can fetch their package lists, "
            "or set gpuops_slurm_repository and gpuops_slurm_version"
        )
    release = releases.of(slurm.version)
    if upgrading:
        if not settings.slurm_upgrade or not settings.slurm_version:
            raise Failure("an upgrade cannot be undone; set gpuops_slurm_version, and add -e gpuops_slurm_upgrade=true")
        _check_upgrade(release, releases.of(settings.slurm_version), facts)
    elif settings.slurm_version and releases.of(settings.slurm_version) != release:
        raise Failure(
            f"Slurm {slurm.version} is installed, but gpuops_slurm_version is {settings.slurm_version}; "
            "site never changes the release, so run the playbook upgrade_slurm or correct the variable"
        )
    _check_release(release, facts)


def _check_upgrade(installed: Release, wanted: Release, facts: Facts) -> None:
    _check_release(wanted, facts)
    if installed not in (accepted := releases.accepted_by(wanted)):
        raise Failure(
            f"Slurm {releases.name(wanted)} reads the state of {', '.join(map(releases.name, accepted))}, and "
            f"{releases.name(installed)} is installed; "
            + ("there is no way back but a backup" if installed > wanted else "go by way of a release in between")
        )


def _check_release(release: Release, facts: Facts) -> None:
    name = releases.name(release)
    if release < releases.FIRST_WITH_CGROUP_V2 and facts["cgroup_version"] == 2:
        raise Failure(
            f"Slurm {name} cannot confine jobs on cgroup v2, which this host uses. Either {OWN_PACKAGES}, "
            "or move to Ubuntu 24.04 or Debian 12 or later. Booting with cgroup v1 does not help: 22.05 is the oldest "
            "supported release"
        )
    if release not in releases.SUPPORTED:
        span = f"{releases.name(releases.SUPPORTED[0])} to {releases.name(releases.SUPPORTED[-1])}"
        raise Failure(f"Slurm {name} is not supported, only {span}; {OWN_PACKAGES}")


def check_together(versions: Mapping[str, str], head: str, problems: Problems) -> None:
    controller = releases.of(versions[head])
    accepted = releases.accepted_by(controller)
    for host, version in versions.items():
        if (release := releases.of(version)) not in accepted:
            problems.add(
                f"Slurm {releases.name(release)} cannot work with {releases.name(controller)} on {head}, which accepts "
                f"{', '.join(map(releases.name, accepted))}; give all hosts one OS release, or {OWN_PACKAGES}",
                host,
            )


def _skews(surveys: Mapping[str, Survey], head: str) -> Iterator[tuple[str, float, str]]:
    """The hosts whose clock differs noticeably from the head's: by how much, and in which direction."""
    earliest, latest = surveys[head].clock
    for host, survey in surveys.items():
        # What is certain, however slowly either host answered.
        ahead, behind = survey.clock[0] - latest, earliest - survey.clock[1]
        if max(ahead, behind) > NOTICEABLE_SECONDS:
            yield host, max(ahead, behind), "ahead of" if ahead > 0 else "behind"


def skewed(surveys: Mapping[str, Survey], head: str) -> list[str]:
    return [host for host, _, _ in _skews(surveys, head)]


def _gets_our_chrony(survey: Survey) -> bool:
    left_alone = survey.facts["sites_time_service"] and not survey.settings.time_servers
    return bool(survey.wanted["time_sync"] and not left_alone)


def check_clocks(surveys: Mapping[str, Survey], head: str, problems: Problems, notices: Problems) -> None:
    for host, seconds, direction in _skews(surveys, head):
        text = f"its clock is {seconds:.0f} s or more {direction} {head}'s"
        if _gets_our_chrony(surveys[host]) or _gets_our_chrony(surveys[head]):
            notices.add(f"{text}; chrony should correct that, and `chronyc sources` shows whether it can", host)
        elif seconds > MUNGE_SECONDS:
            problems.add(f"{text}, so munge would refuse it; synchronise them, or set gpuops_time_servers", host)
        else:
            notices.add(f"{text}; synchronise them, since munge fails at {MUNGE_SECONDS} s", host)


def check_ids(surveys: Mapping[str, Survey], head: str, problems: Problems, notices: Problems) -> None:
    ours = {"slurm": SLURM_UID} if surveys[head].settings.manage_slurm else {}
    wanted = {**ours, **surveys[head].facts["ids"]}
    for host, survey in surveys.items():
        for name, uid in {**ours, **survey.facts["ids"]}.items():
            if wanted.get(name, uid) == uid:
                continue
            has = "has" if name in survey.facts["ids"] else "would get"
            text = f"the user {name} {has} the id {uid}, and {wanted[name]} on {head}"
            if name == "munge":
                notices.add(f"{text}, which matters only if they share a file system for its key", host)
            else:
                (problems if ours else notices).add(
                    f"{text}; Slurm needs one id, so set it with useradd or usermod", host
                )
