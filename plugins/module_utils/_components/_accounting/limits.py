"""Limits of accounts, users and QOS, in the one form in which wanted and actual ones can be compared."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from typing import Any

from ..._shared.errors import Failure

COUNT, TIME, TRES, SECONDS, FACTOR, NAMES = "count", "time", "tres", "seconds", "factor", "names"
_SHARED = {
    **dict.fromkeys(("GrpJobs", "GrpSubmitJobs", "Priority"), COUNT),
    **dict.fromkeys(
        ("GrpTRES", "GrpTRESMins", "GrpTRESRunMins", "MaxTRESMinsPerJob", "MaxTRESPerJob", "MaxTRESPerNode"), TRES
    ),
    **dict.fromkeys(("MaxWall", "GrpWall"), TIME),
}
OF_ASSOCIATIONS = {**_SHARED, **dict.fromkeys(("Fairshare", "MaxJobs", "MaxSubmitJobs"), COUNT)}
OF_QOS = {
    **_SHARED,
    **dict.fromkeys(("MaxJobsPerUser", "MaxSubmitJobsPerUser", "MaxJobsPerAccount"), COUNT),
    **dict.fromkeys(("MaxTRESPerUser", "MaxTRESPerAccount", "MinTRESPerJob"), TRES),
    **dict.fromkeys(("GraceTime", "PreemptExemptTime"), SECONDS),
    **dict.fromkeys(("Preempt", "PreemptMode", "Flags"), NAMES),
    "UsageFactor": FACTOR,
}
# A suspended job would keep its GPUs, so the modes suspend and gang are left out.
CHOICES = {
    "PreemptMode": ("cancel", "cluster", "requeue", "within"),
    "Flags": (
        *("DenyOnLimit", "EnforceUsageThreshold", "NoDecay", "NoReserve", "OverPartQOS", "PartitionMaxNodes"),
        *("PartitionMinNodes", "PartitionTimeLimit", "RequiresReservation", "UsageFactorSafe"),
    ),
}
ALIASES = {"maxtres": "MaxTRESPerJob", "maxwalldurationperjob": "MaxWall", "share": "Fairshare"}
CLEAR = "-1"
# What sacctmgr shows for one that is not set.
UNSET = {"Priority": "0", "Fairshare": "1", "GraceTime": "0", "UsageFactor": "1", "PreemptMode": "cluster"}
# Those that -1 does not clear.
CLEARED_BY = {"Preempt": "", "PreemptMode": "cluster"}
_MEGABYTES = {"K": 1 / 1024, "": 1, "M": 1, "G": 1024, "T": 1024**2, "P": 1024**3}

# By limit, or by limit and resource, such as "GrpTRES gres/gpu".
Limits = dict[str, str]


def wanted(given: Mapping[str, Any], known: Mapping[str, str], where: str) -> Limits:
    spelling = {**{name.lower(): name for name in known}, **ALIASES}
    found: Limits = {}
    for key, value in given.items():
        if (name := spelling.get(str(key).lower(), "")) not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            raise Failure(
                f"{where} has no limit {key}; "
                + (f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}")
            )
        try:
            found.update(_one(name, known[name], value))
            _check_choices(name, found.get(name, CLEAR))
        except ValueError as error:
            raise Failure(f"{name} of {where} must be {error}, not {value!r:.60}") from error
    return found


def _check_choices(name: str, value: str) -> None:
    if name in CHOICES and value != CLEAR and set(value.split(",")) - {choice.lower() for choice in CHOICES[name]}:
        raise ValueError(f"made of {', '.join(CHOICES[name])}")


def _one(name: str, kind: str, value: Any) -> Limits:
    if value is None or str(value) == CLEAR:
        return {name: CLEAR}
    if kind == TRES:
        pairs = (
            value.items()
            if isinstance(value, Mapping)
            else (item.partition("=")[::2] for item in str(value).split(","))
        )
        return {f"{name} {_resource(resource)}": _amount(amount) for resource, amount in pairs}
    text = {TIME: _minutes, SECONDS: _seconds, FACTOR: _factor, NAMES: _names, COUNT: _count}[kind](value)
    return {name: CLEAR if text in ("", UNSET.get(name)) else text}


def _count(value: Any) -> str:
    if not re.fullmatch("[0-9]{1,9}", str(value)):
        raise ValueError("a whole number")
    return str(int(value))


def _factor(value: Any) -> str:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})?", str(value)):
        raise ValueError("a number such as 0.5")
    return f"{float(value):f}".rstrip("0").rstrip(".")


def _names(value: Any) -> str:
    items = value if isinstance(value, (list, tuple)) else str(value).split(",")
    names = {str(item).strip().lower() for item in items} - {""}
    if not all(re.fullmatch(r"\w[\w.@-]*", name) for name in names):
        raise ValueError("a list of names")
    return ",".join(sorted(names))


def _seconds(value: Any) -> str:
    if not (match := re.fullmatch(r"(?:(?:([0-9]{1,4})-)?([0-9]{1,4}):([0-9]{2}):)?([0-9]{1,8})", str(value))):
        raise ValueError('a number of seconds, or a time such as "00:02:00"')
    return str(sum(int(part or 0) * unit for part, unit in zip(match.groups(), (86400, 3600, 60, 1))))


def _resource(name: str) -> str:
    if not re.fullmatch(r"[\w/:.-]+", name := str(name).strip().lower()):
        raise ValueError("resources such as gres/gpu=4,mem=100G")
    return f"gres/{name}" if name.partition(":")[0] == "gpu" else name


def _amount(value: Any) -> str:
    if value is None or str(value).strip() == CLEAR:
        return CLEAR
    if not (match := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)([KMGTP]?)", str(value).strip().upper())):
        raise ValueError("resources such as gres/gpu=4,mem=100G")
    return str(round(float(match[1]) * _MEGABYTES[match[2]]))


def _minutes(value: Any) -> str:
    match = re.fullmatch(r"(?:([0-9]{1,4})-)?([0-9]{1,7}(?::[0-9]{1,2}){0,2})", str(value))
    if not match or (isinstance(value, int) and value >= 60):
        raise ValueError('a time in quotes, such as "12:00:00", since YAML makes a number of one without')
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if match[1] or len(parts) == 3 else (60, 1)
    seconds = int(match[1] or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units))
    return str(-(-seconds // 60))


def actual(row: Mapping[str, str], known: Mapping[str, str]) -> Limits:
    found: Limits = {}
    for name, kind in known.items():
        if row[name] and (kind != COUNT or row[name].isdecimal()):
            found.update(_one(name, kind, row[name]))
        elif row[name]:
            found[name] = row[name]  # such as Fairshare=parent
    return {key: value for key, value in found.items() if value != CLEAR}


def differences(want: Limits, have: Limits) -> Limits:
    """What is not named stays. Clearing a limit on resources clears each of them."""
    cleared = {key: CLEAR for key in have if want.get(key.partition(" ")[0]) == CLEAR}
    return {key: value for key, value in {**want, **cleared}.items() if have.get(key, CLEAR) != value}


def arguments(limits: Limits) -> list[str]:
    by_name: dict[str, list[str]] = {}
    for key, value in limits.items():
        name, _, resource = key.partition(" ")
        if value == CLEAR:
            value = CLEARED_BY.get(name, CLEAR)
        elif name == "PreemptExemptTime":  # it would take a plain number for minutes
            value = f"0:{value}"
        by_name.setdefault(name, []).append(f"{resource}={value}" if resource else value)
    return [f"{name}={','.join(values)}" for name, values in by_name.items()]


def preempted_by(qos: Mapping[str, Any]) -> list[str]:
    """For a declared QOS, the names of those whose jobs it may preempt."""
    names = wanted(qos["limits"], OF_QOS, qos["name"]).get("Preempt", CLEAR)
    return [] if names == CLEAR or qos["state"] == "absent" else names.split(",")
