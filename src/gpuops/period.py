"""Times as people type them after --since and --until, and as they are shown."""

from __future__ import annotations

import argparse
import re
import time
from datetime import date, datetime, timedelta

UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
FORMS = "a time such as 2026-03-01, 2026-03-01T08:00, today, yesterday, or 12h, 7d and 2w for so long ago"


def moment(text: str) -> float:
    """Local time, unless it names an offset. Slurm's now-2days is understood too."""
    word = text.strip().lower()
    if word == "now":
        return time.time()
    if word in ("today", "yesterday"):
        word = str(date.today() - timedelta(days=word == "yesterday"))
    if ago := re.fullmatch(r"(?:now-)?([0-9]{1,6}) ?([a-z]+)(?: ago)?", word):
        for name, seconds in UNITS.items():
            if f"{name}s".startswith(ago[2]):
                return max(time.time() - int(ago[1]) * seconds, 0)
    try:
        if re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", word):
            return datetime.fromisoformat(word.upper().replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError):
        pass
    raise argparse.ArgumentTypeError(f"{text!r:.60} is not {FORMS}")


def shown(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def duration(seconds: float) -> str:
    name, size = next(((name, size) for name, size in reversed(UNITS.items()) if seconds >= 2 * size), ("second", 1))
    return f"{seconds / size:.0f} {name}{'s' * (round(seconds / size) != 1)}"
