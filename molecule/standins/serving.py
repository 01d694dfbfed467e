"""HTTP between the stand-ins for TensorRT-LLM."""

from __future__ import annotations

import http.client
from urllib.parse import urlsplit


def request(url: str, body: bytes | None = None) -> int:
    """The status, or 0 without an answer."""
    parts = urlsplit(url)
    try:
        connection = http.client.HTTPConnection(parts.netloc, timeout=20)
        connection.request("POST" if body else "GET", parts.path, body)
        return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return 0
