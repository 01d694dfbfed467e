"""Says whether NCCL Inspector will work in this very environment, and if not, why."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from .. import child, programs
from ..errors import Failure
from ..findings import FAIL, INFO, UNKNOWN, WARN, Finding

OLDEST, FIRST_WITH_MESSAGES = (2, 28, 3), (2, 30, 3)
SECONDS = 60
SYSTEM_DIRECTORIES = ("/usr/local/cuda/lib64", "/usr/local/lib", "/usr/lib", "/usr/lib64")
BUNDLED = ("nvidia/*/lib", "torch/lib")


def examine(environment: Mapping[str, str]) -> list[Finding]:
    directories = list(_library_directories(environment))
    return [*_variables(environment), *_nccl(directories), *_plugin(environment, directories)]


def _variables(environment: Mapping[str, str]) -> Iterator[Finding]:
    def number(name: str) -> int:
        match = re.match(r"\s*-?\d{1,18}", environment.get(f"NCCL_INSPECTOR_{name}", ""))
        return int(match[0]) if match else 0

    if not number("ENABLE"):
        value = environment.get("NCCL_INSPECTOR_ENABLE")
        state = "is not set" if value is None else f"is {value!r}, and only a number other than 0 means on"
        yield Finding(FAIL, f"NCCL_INSPECTOR_ENABLE {state}; give srun or sbatch --nccl-inspector")
        return
    if number("DUMP_THREAD_INTERVAL_MICROSECONDS") <= 0:
        yield Finding(FAIL, "NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS is not positive, so nothing is written")
    if "NCCL_INSPECTOR_DUMP_THREAD_ENABLE" in environment and not number("DUMP_THREAD_ENABLE"):
        yield Finding(FAIL, "NCCL_INSPECTOR_DUMP_THREAD_ENABLE is off, so nothing is written")
    if number("PROM_DUMP"):
        yield Finding(WARN, "NCCL_INSPECTOR_PROM_DUMP is on, which writes no records for gpuops nccl report")
    directory = Path(environment.get("NCCL_INSPECTOR_DUMP_DIR", "."))
    # Inspector makes the last part of the path, and no more.
    if not os.access(directory if directory.exists() else directory.parent, os.W_OK | os.X_OK):
        yield Finding(FAIL, f"the dump directory {directory} cannot be written here; is it mounted in the container?")


def _library_directories(environment: Mapping[str, str]) -> Iterator[Path]:
    """In the order in which a Python job finds libraries: those that its packages bundle come first."""
    python = next(filter(programs.installed, ("python", "python3")), None)
    listing = (
        programs.attempt(python, "-c", "import sys; print(*sys.path, sep='\\n')", seconds=SECONDS) if python else None
    )
    for entry in listing.output.splitlines() if listing else ():
        if entry.startswith("/"):
            yield from (path for pattern in BUNDLED for path in sorted(Path(entry).glob(pattern)))
    yield from map(Path, filter(None, environment.get("LD_LIBRARY_PATH", "").split(":")))
    yield from map(Path, (f"/usr/lib/{os.uname().machine}-linux-gnu", *SYSTEM_DIRECTORIES))


def _libraries(directories: list[Path], pattern: str) -> list[Path]:
    return [path for directory in directories for path in sorted(directory.glob(pattern))]


def _nccl(directories: list[Path]) -> Iterator[Finding]:
    path = next(iter(_libraries(directories, "libnccl.so.2")), None)

    def version_code() -> int:
        code = ctypes.c_int()
        ctypes.CDLL(str(path or "libnccl.so.2")).ncclGetVersion(ctypes.byref(code))
        return code.value

    try:
        code = child.call(version_code, SECONDS)
    except Failure as failure:
        yield Finding(
            UNKNOWN, f"no NCCL could be loaded ({failure}); one that is linked statically must be 2.28.3 or later"
        )
        return
    version = (code // 10000, code // 100 % 100, code % 100) if code >= 10000 else (2, code // 100 % 10, code % 100)
    name = f"NCCL {'.'.join(map(str, version))} ({path or 'libnccl.so.2'})"
    if version < OLDEST:
        yield Finding(FAIL, f"{name} is older than 2.28.3 and cannot load Inspector; upgrade the package that holds it")
    elif version < FIRST_WITH_MESSAGES:
        yield Finding(WARN, f"{name} gives no records of sends and receives; those need 2.30.3")
    else:
        yield Finding(INFO, f"{name} can load Inspector")


def _plugin(environment: Mapping[str, str], directories: list[Path]) -> Iterator[Finding]:
    name = environment.get("NCCL_PROFILER_PLUGIN", "")
    if name in ("", "none"):
        yield Finding(FAIL, "NCCL_PROFILER_PLUGIN names no library")
        return
    if name.startswith("/") and not os.path.exists(name):
        yield Finding(FAIL, f"{name} does not exist here; is it mounted in the container?")
        return
    runtimes = _libraries(directories, "libcudart.so.[0-9][0-9]")
    # Packages that bundle a CUDA runtime do not use the system's.
    runtimes = [path for path in runtimes if "-packages/" in str(path)] or runtimes

    def has_symbol() -> bool:
        for runtime in runtimes:  # as the job will have done by then
            ctypes.CDLL(str(runtime))
        library = name if ".so" in name else f"libnccl-profiler-{name}.so"
        return any(hasattr(ctypes.CDLL(library), f"ncclProfiler_v{api}") for api in range(5, 12))

    try:
        usable = child.call(has_symbol, SECONDS)
        yield Finding(INFO, f"{name} loads") if usable else Finding(FAIL, f"{name} is no NCCL profiler plugin")
    except Failure as failure:
        yield Finding(FAIL, _why_not_loaded(name, str(failure), runtimes))


def _why_not_loaded(name: str, error: str, runtimes: list[Path]) -> str:
    wanted = re.search(r"libcudart\.so\.(\d+)", error)
    if not wanted:
        return f"{name} cannot be loaded: {error}"
    majors = sorted({path.name.rpartition(".")[2] for path in runtimes})
    fitting = [major for major in majors if Path(name).with_name(f"cuda{major}").exists()]
    fix = f"use --nccl-inspector=cuda{fitting[0]}" if fitting else "ask for an Inspector built for it"
    has = f"CUDA {' and '.join(majors)}; {fix}" if majors else "no CUDA runtime that can be found"
    return f"Inspector was built for CUDA {wanted[1]}, but the job has {has}"
