"""Asks the first head, which keeps the ledger."""

from __future__ import annotations

from typing import Any

from .. import exchange

PORT = 944


def ask(request: str, **details: Any) -> dict[str, Any]:
    return exchange.ask_head("gpuops-usage.socket", PORT, {"request": request, **details}, only_first=True)
