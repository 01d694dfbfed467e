import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

patience = 1  # multiplies every time limit


def until(condition: Callable[[], T], seconds: float = 60, what: Callable[[], object] | None = None) -> T:
    """Poll until the condition gives something true, and return that."""
    seconds *= patience
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s: {what() if what else condition}"
        time.sleep(0.2)
    return value
