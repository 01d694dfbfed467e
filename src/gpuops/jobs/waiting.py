"""Slurm's reasons for a pending job, in plain words."""

from __future__ import annotations

import re

USER, SITE, NOBODY = "user", "site", "nobody"
# The first that matches holds: what it means, what to do, and who does that.
_REASONS = (
    ("Priority", "Jobs of a higher priority are ahead of it", "squeue --start estimates its start", NOBODY),
    (
        "Resources|WaitingForScheduling",
        "It waits for nodes or GPUs to become free",
        "squeue --start estimates its start",
        NOBODY,
    ),
    (
        "DependencyNeverSatisfied",
        "A job that it depends on has failed, so it will never start",
        "Cancel it, or change its dependency",
        USER,
    ),
    ("Dependency", "It waits for a job that it depends on", "squeue -O Dependency names that job", NOBODY),
    ("BeginTime|Cleaning", "Its start time has not come; a requeued job waits about two minutes", "Wait", NOBODY),
    ("JobHeldUser|job requeued in held state", "It is held", "Run scontrol release", USER),
    (
        "JobHeldAdmin|JobHoldMaxRequeue|launch.failed.*",
        "An administrator or Slurm has held it",
        "An administrator must release it",
        SITE,
    ),
    ("JobArrayTaskLimit", "Its array already runs as many tasks as it may", "Wait, or raise the limit after %", NOBODY),
    (
        "ReqNodeNotAvail, May be reserved for other job",
        "Nodes that it needs are kept for another job",
        "squeue --start estimates its start",
        NOBODY,
    ),
    (
        "ReqNodeNotAvail.*(Reserved|maintenance).*|Reservation",
        "It waits for a reservation to begin or end",
        "A shorter time limit may let it run before a maintenance",
        NOBODY,
    ),
    (
        "ReqNodeNotAvail.*|NodeDown|Nodes required.*",
        "Nodes that it needs are out of service",
        "sinfo --list-reasons says why",
        SITE,
    ),
    ("Partition(Down|Inactive)", "Its partition is closed", "Use another partition, or ask an administrator", SITE),
    (
        "Partition.*|BadConstraints|MaxMemPerLimit",
        "It asks for what its partition does not have or allow",
        "Ask for less, or use another partition",
        USER,
    ),
    (
        "(QOS|Assoc).*(PerJob|PerNode|Min(?!utes)).*",
        "Its size or time is outside what its QOS or account allows for one job",
        "Change the request; sacctmgr show qos lists the limits",
        USER,
    ),
    (
        "(QOS|Assoc).*((?<!Run)Minutes.*|GrpWallLimit)",
        "Its account or QOS has used up its allocation of time",
        "Ask an administrator for more",
        SITE,
    ),
    (
        "Invalid(Account|QOS)|(Account|QOS)NotAllowed|AccountingPolicy",
        "Its account or QOS may not be used here",
        "Submit it with another",
        USER,
    ),
    (
        "(QOS|Assoc|Max).*",
        "Running jobs have reached a limit of its user, account or QOS",
        "It starts when some of those have ended",
        NOBODY,
    ),
    ("Licenses", "It waits for a licence", "Wait", NOBODY),
    ("|None|Prolog", "The scheduler has not looked at it yet", "Ask again in a minute", NOBODY),
)


def explain(reason: str) -> tuple[str, str, str]:
    found = next((words for pattern, *words in _REASONS if re.fullmatch(pattern, reason)), None)
    meaning, advice, who = found or ("It is pending", "man squeue explains Slurm's reasons", NOBODY)
    return meaning + f" (Slurm says {reason})" * bool(reason), advice, who
