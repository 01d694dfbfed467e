"""Other roots than /, such as a shared jail or an image being built."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .._shared.errors import Failure


def every(others: Iterable[str]) -> list[Path]:
    roots = [Path(root).resolve() for root in others]
    for root in roots:
        if not (root / "usr").is_dir():
            raise Failure(f"{root}, from gpuops_nccl_roots, holds no root file system; is it mounted?")
    return list(dict.fromkeys([Path("/"), *roots]))


def within(root: Path, path: str | Path) -> Path:
    """An absolute symlink in there points into the host, where we must not follow it."""
    joined = root / Path(path).relative_to("/")
    if not joined.parent.resolve().is_relative_to(root):
        raise Failure(f"{joined.parent} leads out of {root} through a symlink")
    return joined
