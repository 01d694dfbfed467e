"""A stand-in for Grafana: reads what is provisioned, and lists the dashboards to its administrator."""

from __future__ import annotations

import base64
import http.server
import json
import os
import re
from pathlib import Path


def main(_: list[str]) -> int:
    providers = "".join(path.read_text() for path in Path("/etc/grafana/provisioning/dashboards").glob("*.yaml"))
    files = (
        file for path in re.findall(r"^ +path: (.*)", providers, re.MULTILINE) for file in Path(path).glob("*.json")
    )
    listing = [{key: json.loads(file.read_text())[key] for key in ("uid", "title")} for file in files]
    login = base64.b64encode(f"admin:{os.environ.get('GF_SECURITY_ADMIN_PASSWORD', 'admin')}".encode()).decode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            known = self.headers["Authorization"] == f"Basic {login}"
            self.send_response(200 if known or self.path == "/api/health" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(listing if known else {"database": "ok", "version": "stand-in"}).encode())

    http.server.HTTPServer(("", int(os.environ.get("GF_SERVER_HTTP_PORT", 3000))), Handler).serve_forever()
    return 0
