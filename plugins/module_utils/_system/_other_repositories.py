"""Single packages from a repository that the host does not list, such as NVIDIA's for the previous Debian.

Listing that repository would also offer all its other packages to every upgrade, so the files are downloaded apart.
"""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .._shared.errors import Failure
from . import _openpgp
from ._package_manager import Repository
from ._packages import manager


@contextlib.contextmanager
def located(versions: Mapping[str, str], repositories: Sequence[Repository]) -> Iterator[list[str]]:
    """What to install for these packages. The host's own repositories come first, and then these in order."""
    if repositories and not manager.offers_all(versions):
        manager.refresh()
    if not repositories or manager.offers_all(versions):
        yield manager.pinned(versions)
        return
    if len(manager.installed_versions(manager.key_tools)) < len(manager.key_tools):
        manager.install(list(manager.key_tools))
    reasons = []
    for repository in repositories:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            try:
                key = _openpgp.fetch(repository["key_url"], repository["fingerprint"])
                files = manager.download_from(repository, key, versions, Path(scratch))
            except Failure as failure:
                reasons.append(f"\n{repository['url']}: {failure}")
                continue
            yield list(map(str, files))
            return
    wanted = ", ".join(manager.pinned(versions))
    raise Failure(f"the host's repositories do not offer {wanted}, nor do these:{''.join(reasons)}")
