"""The one exception that modules and actions turn into a failed task."""

from __future__ import annotations


class Failure(Exception):
    """Something an administrator has to put right. The message names the cause and, where known, the fix."""
