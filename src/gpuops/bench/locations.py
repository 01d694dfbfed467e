"""Where a run's files are, on the host and in the container."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Collection
from pathlib import Path

from .config import CTX, GEN, Config

# pyxis parts mounts by the first two, and puts them between double quotes in a script.
_UNMOUNTABLE = re.compile(r'[,:$`"]')


def _pairs(config: Config) -> list[tuple[Path, Path]]:
    parts = (mount.split(":") for mount in config.mounts)
    return [(Path(part[0]), Path(part[1 if part[1:] else 0])) for part in parts]


def on_host(config: Config, path: str) -> Path | None:
    """Where a path in the container lies on the host; None if it is the image's."""
    inside = [(source, target) for source, target in _pairs(config) if Path(path).is_relative_to(target)]
    if not inside:
        return None
    source, target = max(inside, key=lambda pair: len(pair[1].parts))
    return source / Path(path).relative_to(target)


def repository(config: Config) -> str:
    """The one to install from, if any."""
    usable = config.repository and not config.wheel
    return (
        config.repository if usable and os.path.isdir(on_host(config, config.repository) or config.repository) else ""
    )


def log_base(config: Config) -> Path:
    return Path(os.path.abspath(os.path.expanduser(config.log_dir or config.work_dir)))


def log_mount(config: Config, directory: Path) -> list[str]:
    """What makes the log directory writable under its own name in the container."""
    read_only = any(re.search(r":.*:(.*\+)?ro\b", mount) for mount in config.mounts)
    if on_host(config, str(directory)) == directory and not read_only:
        return []
    nearest = next(path for path in (directory, *directory.parents) if not _UNMOUNTABLE.search(str(path)))
    return [f"{nearest}:{nearest}"]


def run_name(config: Config) -> str:
    gen = config.workers[GEN]
    slots = config.eplb_slots or gen.label("moe_config.load_balancer.num_slots")
    drafts = gen.label("speculative_config.max_draft_len", "speculative_config.num_nextn_predict_layers")
    parallel = f"{'dep' if gen.attention_dp else 'tep'}{gen.tensor_parallel}"
    servers = f"ctx{config.servers(CTX)}_gen{config.gen_servers}"
    return f"{servers}_{parallel}_batch{gen.max_batch_size}_eplb{slots}_mtp{drafts}"


def log_directory(config: Config, taken: Collection[Path]) -> Path:
    """One that holds nothing yet."""
    wanted = log_base(config)
    if not config.log_dir:
        lengths = f"{config.input_length}-{config.output_length}"
        wanted = wanted / "logs" / time.strftime("%Y%m%d-%H%M%S") / lengths / f"disagg_{run_name(config)}"
    candidates = itertools.chain([wanted], (Path(f"{wanted}-{number}") for number in itertools.count(2)))
    found = next(path for path in candidates if path not in taken and not _in_use(path))
    if config.log_dir and found != wanted:
        config.warn("log_dir", f"is in use and stays as it is; this run goes into {found}")
    return found


def _in_use(path: Path) -> bool:
    return os.path.lexists(path) and (not path.is_dir() or any(path.iterdir()))
