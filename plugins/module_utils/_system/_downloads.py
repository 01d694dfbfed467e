"""Files from a URL."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from .._shared.errors import Failure

DOWNLOAD_SECONDS = 60  # of silence


def download(url: str, path: Path) -> Path:
    # Not above: they are slow to import, and most runs download nothing.
    import http.client

    from ansible.module_utils.urls import open_url

    try:
        with open_url(url, timeout=DOWNLOAD_SECONDS) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"cannot download {re.sub(r'//[^/]*@|[?].*', '//', url).rstrip('/')}: {error}") from error
    return path
