"""The two ways in which a command ends without a result."""

from .shared.errors import Failure

__all__ = ["BadInput", "Failure"]


class BadInput(Failure):
    """The caller has to put something right."""

    status = 2
