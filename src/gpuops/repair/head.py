"""Talks to the head, which keeps a copy of every node's incidents and knows how many nodes have failed."""

from __future__ import annotations

import json
import time
from typing import Any

from .. import exchange, files, locks, paths
from ..incidents import history, model

PORT = 943
MAX_PAYLOAD = 700_000  # munge takes a megabyte


def ask(request: str, **details: Any) -> dict[str, Any]:
    return exchange.ask_head("gpuops-incidents.socket", PORT, {"request": request, **details})


def synchronise(node: str) -> None:
    """Afterwards the node and the head have the same history. Each day they compare all of it."""
    note = paths.RUNTIME / history.SENT
    known = files.load_or_empty(note)
    if not 0 <= time.time() - known.get("compared", 0) < files.DAY:
        theirs = ask("history", node=node, newest=history.MAX_INCIDENTS)["nodes"].get(node, [])
        with locks.held(locks.INCIDENTS):
            if (whole := model.merged(ours := history.load(), theirs)[-history.MAX_INCIDENTS :]) != ours:
                history.write(history.path(), whole)
            with history.updated() as incidents:
                model.fold(incidents, time.time())
        known = {"compared": time.time(), "revisions": {its["id"]: its["revision"] for its in theirs}}
        files.save(note, known)
    while batch := [its for its in history.load() if known["revisions"].get(its["id"]) != its["revision"]]:
        while len(batch) > 1 and len(json.dumps(batch)) > MAX_PAYLOAD:
            batch = batch[: len(batch) // 2]
        ask("store", node=node, incidents=batch)
        known["revisions"].update({its["id"]: its["revision"] for its in batch})
        files.save(note, known)


def compare_all_next_time() -> None:
    (paths.RUNTIME / history.SENT).unlink(missing_ok=True)
