"""The exporter's counters files: ours and the site's, read as people save them and written as the exporter reads."""

from __future__ import annotations

import csv
import functools
import io
import re
from pathlib import Path
from typing import NamedTuple

from ...module_utils._shared.errors import Failure
from .._model._paths import ROLES

OURS = ROLES / "dcgm_exporter/files/counters.csv"
HEADING = "# Managed by gpuops.slurm; add counters with gpuops_dcgm_exporter_counters.\n"
MAX_BYTES = 1 << 20
MAX_FIELDS = 128  # DCGM's limit for a group of fields
# One field. Exporter 3.x knows only its first name, and 4.7.1 to 4.8.1 only its second.
CLOCK_EVENTS = {"3": "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", "4": "DCGM_FI_DEV_CLOCKS_EVENT_REASONS"}
# The exporter still takes the names of its first release. These are those of fields that we have ourselves.
OLD_NAMES = {
    f"dcgm_{old}": f"DCGM_FI_DEV_{new}"
    for old, new in {
        **{name.lower(): name for name in ("SM_CLOCK", "MEMORY_TEMP", "GPU_TEMP", "POWER_USAGE", "FB_FREE", "FB_USED")},
        "memory_clock": "MEM_CLOCK",
        "gpu_utilization": "GPU_UTIL",
        "total_energy_consumption": "TOTAL_ENERGY_CONSUMPTION",
        "pcie_replay_counter": "PCIE_REPLAY_COUNTER",
        "ecc_sbe_volatile_total": "ECC_SBE_VOL_TOTAL",
        "ecc_dbe_volatile_total": "ECC_DBE_VOL_TOTAL",
        "nvlink_flit_crc_error_count_total": "NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL",
        "nvlink_data_crc_error_count_total": "NVLINK_CRC_DATA_ERROR_COUNT_TOTAL",
        "nvlink_replay_error_count_total": "NVLINK_REPLAY_ERROR_COUNT_TOTAL",
        "nvlink_recovery_error_count_total": "NVLINK_RECOVERY_ERROR_COUNT_TOTAL",
    }.items()
}
TYPES = ("gauge", "counter", "label")
# The exporter would print a text or a structure as a sample's value, for which Prometheus drops the whole scrape.
NO_NUMBER = re.compile(r"_(VERSION|VER|NAME|BRAND|SERIAL|UUID|BUSID|UTILIZATIONS)$")


class Row(NamedTuple):
    field: str
    kind: str
    help: str
    place: str


class Files(NamedTuple):
    contents: dict[str, str]  # by file name
    places: dict[str, str]  # where each field was asked for


@functools.cache
def files(site_file: str | None, exporter: str = "4") -> Files:
    """A field counts once, and our row wins, so that a site can give NVIDIA's own file."""
    rows: dict[str, Row] = {}
    for row in (*_read(OURS), *(_read(Path(site_file)) if site_file else ())):
        field = CLOCK_EVENTS[exporter[0]] if row.field in CLOCK_EVENTS.values() else row.field
        rows.setdefault(OLD_NAMES.get(field) or field.upper(), row._replace(field=field))
        if len(rows) > MAX_FIELDS:
            raise Failure(f"{row.place}: with ours, these are more than the {MAX_FIELDS} counters that DCGM takes")
    plain = [row for row in rows.values() if not row.field.upper().startswith("DCGM_FI_PROF_")]
    contents = {"counters.csv": _written(list(rows.values())), "counters-without-profiling.csv": _written(plain)}
    return Files(contents, {row.field: row.place for row in rows.values()})


def _read(path: Path) -> list[Row]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Failure(
            f"gpuops_dcgm_exporter_counters: cannot read {path} on the controller: {error.strerror}"
        ) from error
    if len(data) > MAX_BYTES:
        raise Failure(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a counters file")
    try:
        lines = enumerate(re.split(r"\r\n?|\n", data.decode("utf-8-sig")), 1)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Failure(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8") from error
    # A spreadsheet saves an empty row as its separators, and may put a comment in quotes.
    return [_row(line, f"{path}, line {n}") for n, line in lines if not re.match(r'[\s,;"\x1a]*(#|$)', line)]


def _row(line: str, place: str) -> Row:
    field, kind, text, *_ = (
        *(cell.strip() for cell in re.split(r"[,;]|(?<=[\w\"])[ \t]*\t[ \t]*(?=[\w\"])", line, maxsplit=2)),
        "",
        "",
    )
    field, kind = field.strip('" '), kind.strip('" ').lower()
    if not re.fullmatch(r"DCGM_(FI|EXP)_[A-Z0-9_]+|dcgm_[a-z0-9_]+", field):
        raise Failure(f"{place}: a row is FIELD, TYPE, HELP, and {field!r:.60} is no field of DCGM's")
    if kind not in TYPES:
        raise Failure(f"{place}: the type must be one of {', '.join(TYPES)}, not {kind!r:.60}")
    if kind != "label" and NO_NUMBER.search(field):
        raise Failure(f"{place}: {field} is no number, so it can only be a label; change its type, or take it out")
    # The exporter copies the help into its output unescaped.
    return Row(field, kind, " ".join(re.sub(r'[\\"\x00-\x1f]', " ", text).split()).rstrip(",;"), place)


def _written(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row[:3] for row in rows)
    return HEADING + text.getvalue()
