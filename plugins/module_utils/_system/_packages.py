"""This host's package manager."""

from __future__ import annotations

import shutil

from ._apt import Apt
from ._commands import SYSTEM_PATH
from ._package_manager import PackageManager

KNOWN = (Apt,)

# A host with none of them is still surveyed, so that preflight can refuse it by the name of its operating system.
manager: PackageManager = next((kind for kind in KNOWN if shutil.which(kind.program, path=SYSTEM_PATH)), KNOWN[0])()
