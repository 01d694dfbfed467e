"""What the accounting variables must satisfy."""

from __future__ import annotations

import re

from ...module_utils._components._accounting import entities
from ...module_utils._shared.errors import Failure
from .._model._settings import Settings


def check(settings: Settings) -> None:
    declared = {kind: getattr(settings, f"accounting_{kind}") for kind in entities.KINDS}
    try:
        entities.check(declared)
    except Failure as failure:
        raise Failure(f"gpuops_accounting_*: {failure}") from failure
    if any(account["groups"] for account in settings.accounting_accounts) and settings.runtime_state == "absent":
        raise Failure("the groups of gpuops_accounting_accounts need gpuops_runtime_state=present")
    if not (database := settings.accounting_database):
        return
    for key in (key for key in ("host", "name", "user") if not re.fullmatch(r"[\w.@-]+", database[key])):
        raise Failure(f"gpuops_accounting_database.{key} may hold only letters, digits and _ . @ -")
    if not re.fullmatch(r"""[^\s#"'\\]+""", settings.accounting_password or ""):
        raise Failure(
            "gpuops_accounting_database needs gpuops_accounting_password, with no space, #, quote or backslash"
        )
