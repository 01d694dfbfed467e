import time

patience = 1  # multiplies every time limit


def until(condition, seconds=60, what=None):
    """Poll until the condition gives something true, and return that."""
    seconds *= patience
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s: {what() if what else condition}"
        time.sleep(0.2)
    return value
