"""The exception that ends a module, an action or a command."""


class Failure(Exception):
    """Something went wrong that a person has to put right. The message names the cause and, where known, the fix."""

    status = 1  # with which the gpuops command exits
