"""The two ways in which a command ends without a result."""


class Failure(Exception):
    """Something went wrong. Exit status 1."""

    status = 1


class BadInput(Failure):
    """The caller has to put something right. Exit status 2."""

    status = 2
