"""A stand-in for the vendors' apt repositories and registries: serves the lab's files, and logs each request."""

from __future__ import annotations

import base64
import functools
import http.server
import threading

from ..preinstalled import BUILT


class Handler(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, path: object) -> str:
        return (
            "application/vnd.oci.image.manifest.v1+json" if "/manifests/" in str(path) else "application/octet-stream"
        )


class PrivateHandler(Handler):
    def do_GET(self) -> None:
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'lab:lab-password').decode()}":
            super().do_GET()
            return
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="stand-in"')
        self.end_headers()


def _serve(port: int, kind: type[Handler]) -> None:
    handler = functools.partial(kind, directory=str(BUILT / "repository"))
    http.server.ThreadingHTTPServer(("127.0.0.1", port), handler).serve_forever()


def main(_: list[str]) -> int:
    threading.Thread(target=_serve, args=(8078, PrivateHandler), daemon=True).start()
    _serve(8077, Handler)
    return 0
