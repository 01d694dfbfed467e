"""A stand-in for the vendors' apt repositories and registries: serves the lab's files, and logs each request."""

from __future__ import annotations

import functools
import http.server

from ..preinstalled import BUILT


class Handler(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, path: object) -> str:
        return (
            "application/vnd.oci.image.manifest.v1+json" if "/manifests/" in str(path) else "application/octet-stream"
        )


def main(_: list[str]) -> int:
    handler = functools.partial(Handler, directory=str(BUILT / "repository"))
    http.server.ThreadingHTTPServer(("127.0.0.1", 8077), handler).serve_forever()
    return 0
