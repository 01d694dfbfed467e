"""A stand-in for trtllm-serve, as a worker and as the front server.

STANDIN_LOAD_SECONDS is how long a worker answers 503. STANDIN_FAIL_EVERY makes every so-many-th request fail.
"""

from __future__ import annotations

import argparse
import http.server
import itertools
import json
import os
import re
import sys
import time
from pathlib import Path

from ..serving import request

STARTED = time.monotonic()


class Handler(http.server.BaseHTTPRequestHandler):
    def healthy(self) -> bool:
        return time.monotonic() - STARTED > float(os.environ.get("STANDIN_LOAD_SECONDS", 1))

    def complete(self, body: bytes) -> int:
        time.sleep(0.01)
        return 200

    def do_GET(self) -> None:
        self._answer(404 if self.path != "/health" else 200 if self.healthy() else 503)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        known = self.path in ("/v1/completions", "/v1/chat/completions")
        self._answer(404 if not known else self.complete(body) if self.healthy() else 503)

    def _answer(self, status: int) -> None:
        self.send_response_only(status)
        self.end_headers()


def _serve(host: str, port: int, handler: type[Handler]) -> None:
    http.server.ThreadingHTTPServer.request_queue_size = 256
    http.server.ThreadingHTTPServer((host, port), handler).serve_forever()


def _front(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-c", "--config_file", type=Path, required=True)
    parser.add_argument("-t", "--server_start_timeout", type=int)
    parser.add_argument("-r", "--request_timeout", type=int)
    text = parser.parse_args(arguments).config_file.read_text()
    context, generation = (re.findall(r'- "?([^":\s]+:\d+)', part) for part in text.split("generation_servers:"))
    if [len(context), len(generation)] != list(map(int, re.findall(r"num_instances: (\d+)", text))):
        sys.exit("ValueError: Number of hostnames should be equal to the number of instances")
    if not context and os.environ.get("TRTLLM_DISAGG_BENCHMARK_GEN_ONLY") != "1":
        sys.exit("ValueError: At least one context server must be provided")
    counter, fail_every = itertools.count(1), int(os.environ.get("STANDIN_FAIL_EVERY", 1 << 30))

    class Front(Handler):
        up = False

        def healthy(self) -> bool:
            Front.up = Front.up or all(request(f"http://{url}/health") == 200 for url in (*context, *generation))
            return Front.up

        def complete(self, body: bytes) -> int:
            number = next(counter)
            urls = [group[number % len(group)] for group in (context, generation) if group]
            served = all(request(f"http://{url}/v1/completions", body) == 200 for url in urls)
            return 200 if served and number % fail_every else 500

    host, port = re.findall(r'^(?:hostname|port): "?([^"\s]+)', text, re.MULTILINE)
    _serve(host, int(port), Front)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["disaggregated"]:
        _front(arguments[1:])
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("model", type=Path)
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--config", "--extra_llm_api_options", type=Path, required=True)
    options = parser.parse_args(arguments)
    for name, value in {"model": str(options.model), "options": options.config.read_text(), **os.environ}.items():
        print(f"saw {name}={json.dumps(value)}", flush=True)
    if not options.model.is_dir():
        sys.exit(f"OSError: {options.model} is not a local folder")
    _serve(options.host, options.port, Handler)
    return 0
