"""The exceptions that end a module or an action."""

from __future__ import annotations


class Failure(Exception):
    """Something an administrator has to put right. The message names the cause and, where known, the fix."""


class NotSent(Exception):
    """The module ends with `needs_files`, and its action plugin sends them and runs it again."""
