"""Reads the output of `dcgmi diag`, as JSON or as a table, from DCGM 2 to 4."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..findings import FAIL, INFO, UNKNOWN, WARN, Finding
from . import xids

ROOTS = ("DCGM Diagnostic", "DCGM GPU Diagnostic")
ISOLATE_OR_RESET = (2, 6)  # error_severity
MONITOR_OR_CONFIGURE = (1, 5)
NOT_HARDWARE = (3, 4, 5, 6, 7, 8, 16)  # error_category
# Tests and messages about how the host is set up. A GPU that fails only these is healthy.
_SETUP = re.compile(
    r"persistence mode|environment(al)? variable|graphics process|(deny|black)list|(nvml|cuda \w+) library|permissions",
    re.IGNORECASE,
)
_STATUS = re.compile(
    r"(?:GPU ?(\d+): +)?(Pass|Fail|Warn|Skip|Not Run)\b(?: +[-\u2013\u2014] +(?:All|GPUs?:? *([\d, ]+)))?$", re.I
)


class Wrapped(dict[str, list[str]]):
    """An error from a table, whose text is spread over its `rows`."""


class Result(NamedTuple):
    test: str
    status: str  # in lower case
    gpus: list[int]
    errors: list[Mapping[str, Any]]


def from_json(document: Mapping[str, Any]) -> list[Finding] | None:
    root = next((document[name] for name in ROOTS if isinstance(document.get(name), dict)), None)
    if root is None:
        return None
    tests = [test for category in _objects(root.get("test_categories")) for test in _objects(category.get("tests"))]
    findings = _judge([result for test in tests for result in _json_results(test)])
    if root.get("runtime_error"):
        findings = [Finding(UNKNOWN, f"the DCGM diagnostic did not run: {root['runtime_error']}"), *findings]
    return findings


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _json_results(test: Mapping[str, Any]) -> list[Result]:
    def result(entry: Mapping[str, Any]) -> Result:
        on_gpu = entry.get("entity_group", "GPU") == "GPU"
        ids = next((entry[key] for key in ("entity_id", "gpu_id", "gpu_ids") if key in entry and on_gpu), "")
        warnings = entry.get("warnings")
        errors = [{"warning": warnings}] if isinstance(warnings, str) else _objects(warnings)
        name = str(test.get("name") or "unnamed")
        return Result(name, str(entry.get("status")).lower(), _numbers(str(ids)), [*errors])

    results = [result(entry) for entry in _objects(test.get("results"))]
    # The summary repeats the GPUs' errors, and may add some that belong to none.
    for summary in map(result, _objects([test.get("test_summary")])):
        told = {_text(error) for known in results for error in known.errors}
        own = [error for error in summary.errors if _text(error) not in told]
        if own or not any(known.status == summary.status for known in results):
            results.append(summary._replace(errors=own))
    return results


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\b\d{1,4}\b", text)]


def _text(error: Mapping[str, Any]) -> str:
    text = _unwrapped(error["rows"]) if isinstance(error, Wrapped) else error.get("warning") or error.get("warnings")
    return " ".join(str(text or "").split())


def rows(text: str) -> Iterator[tuple[str, str]]:
    """The two cells of each row of one of dcgmi's tables, with their padding. A rule counts as a row named "-"."""
    for line in map(str.strip, text.split("\n")):
        if line.startswith(("+-", "|-", "+=")):
            yield "-", ""
        elif line.startswith("|") and len(cells := line[1:].removesuffix("|").split("|")) == 2:
            yield cells[0], cells[1]


def from_table(text: str) -> list[Finding] | None:
    headed = re.search(r"\bDiagnostic[ \t]*\|[ \t]*Result\b", text)
    results: list[Result] = []
    test = ""
    of_test: list[Result] = []
    pieces: list[str] | None = None  # of the message that is being read
    for padded, cell in rows(text):
        name, status = padded.strip(), _STATUS.match(cell.strip())
        if status:
            test, of_test, pieces = name or test, [] if name else of_test, None
            of_test.append(Result(test or "unnamed", status[2].lower(), _numbers(status[1] or status[3] or ""), []))
            results.append(of_test[-1])
        elif kind := re.fullmatch(r"(Warning|Error)s?(?:: .*)?", name):
            if not of_test:
                gpus = _numbers(" ".join(re.findall(r"\bGPU ?(\d+)", f"{name} {cell}")[:1]))
                results.append(Result("unnamed", "fail" if kind[1] == "Error" else "warn", gpus, []))
            pieces = [cell]
            next((item for item in reversed(of_test) if item.status != "pass"), results[-1]).errors.append(
                Wrapped(rows=pieces)
            )
        elif pieces and not name:
            pieces.append(cell)
        else:
            of_test, pieces = [] if name == "-" else of_test, None
    if not results and not headed:
        return None
    findings = _judge(_without_summaries(results))
    # Old releases were published without the closing rule; their level 1 ends with this test.
    closed = re.search(r"^[ \t]*\+-+\+-+\+$", text[text.rfind("|") :], re.MULTILINE) or test == "Inforom"
    return findings if headed and closed else [Finding(UNKNOWN, "the diagnostic's table is cut short"), *findings]


def _unwrapped(cells: list[str]) -> str:
    """dcgmi breaks a message in mid-word, and in its narrow table it pads a full row with two spaces."""
    padding = 2 if all(cell.endswith("  ") for cell in cells[:-1]) else 1
    return "".join(cell[1:-padding] for cell in cells[:-1]) + cells[-1].removeprefix(" ")


def _without_summaries(results: list[Result]) -> list[Result]:
    """DCGM 4 gives a test a row of its own, and then one per GPU."""
    detailed = {(result.test, result.status) for result in results if result.gpus}
    return [item for item in results if item.gpus or item.errors or (item.test, item.status) not in detailed]


def _judge(results: list[Result]) -> list[Finding]:
    findings = [finding for result in results for finding in _problems(result)]
    ran = dict.fromkeys(result.test for result in results if result.status in ("pass", "fail", "warn"))
    skipped = [test for test in dict.fromkeys(result.test for result in results) if test not in ran]
    if skipped:
        findings.append(Finding(INFO, f"skipped, not passed: {', '.join(skipped)}"))
    if not ran:
        findings.append(Finding(UNKNOWN, "the DCGM diagnostic ran no test"))
    return findings


def _problems(result: Result) -> Iterator[Finding]:
    if result.status not in ("fail", "warn") and not result.errors:
        return
    for error in result.errors or [{}]:
        severity = _severity(result, error)
        verb = "failed" if result.status == "fail" else "had a warning in"
        text = f"{verb} DCGM's {result.test} test" + (f": {_text(error)}" if _text(error) else "")
        if not result.gpus:
            yield Finding(severity, f"the node {text}")
        for gpu in result.gpus:
            yield Finding(severity, f"GPU {gpu} {text}", gpu)


def _severity(result: Result, error: Mapping[str, Any]) -> str:
    xid = re.search(r"\bXID (\d{1,4})\b", _text(error), re.IGNORECASE)
    if xid and xids.meaning(int(xid[1]))[0] == INFO:
        return WARN
    if error.get("error_severity") in ISOLATE_OR_RESET:
        return FAIL
    harmless = (
        result.status != "fail"
        or error.get("error_severity") in MONITOR_OR_CONFIGURE
        or error.get("error_category") in NOT_HARDWARE
        or _SETUP.search(f"{result.test} {_text(error)}")
    )
    return WARN if harmless else FAIL
