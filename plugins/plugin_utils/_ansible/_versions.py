"""Two shortcuts lean on ansible-core's internals. They are taken only on the releases that CI tests."""

from __future__ import annotations

from ansible.release import __version__

TESTED = ("2.18", "2.19", "2.22")
IS_TESTED = ".".join(__version__.split(".")[:2]) in TESTED
