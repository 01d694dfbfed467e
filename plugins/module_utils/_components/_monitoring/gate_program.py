"""Passes the cluster's own hosts on to a server that listens on loopback: gate.py ADDRESS PORT.

The exporters and Prometheus cannot tell callers apart, and metrics name users and jobs. This file is installed as it
is, also on hosts without the gpuops command, so it imports nothing of the collection.
"""

from __future__ import annotations

import contextlib
import functools
import ipaddress
import os
import re
import socket
import socketserver
import sys
import threading
from pathlib import Path
from typing import Any

ALLOWED = "/etc/gpuops/metrics-allow"
# It follows the controller's, so a host knows of a new node before its own next run.
FETCHED = "/run/slurm/conf/slurm.conf"
IN_SLURM_CONF = re.compile(r"(?im)(?:^NodeName=\S+ .*?NodeAddr=|^SlurmctldHost=\S+\(|^# Monitoring host: )([\d.]+)\b")
IDLE_SECONDS = 600


def admits(address: str) -> bool:
    versions = tuple((path, os.stat(path).st_mtime_ns) for path in (ALLOWED, FETCHED) if os.access(path, os.R_OK))
    caller = ipaddress.ip_address(address)
    return caller.is_loopback or any(caller in network for network in _networks(versions))


@functools.lru_cache(maxsize=1)
def _networks(versions: tuple[tuple[str, int], ...]) -> list[ipaddress.IPv4Network]:
    found = []
    for path, _ in versions:
        text = Path(path).read_text(errors="replace")
        for word in re.sub("#.*", "", text).split() if path == ALLOWED else IN_SLURM_CONF.findall(text):
            with contextlib.suppress(ValueError):
                found.append(ipaddress.IPv4Network(word))
    return found


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


class Gate(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if not (admitted := admits(client_address[0])):
            print(
                f"refused {client_address[0]}, which is neither in the cluster nor in gpuops_firewall_allow", flush=True
            )
        return admitted

    def finish_request(self, request: Any, client_address: Any) -> None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server_address[1])) as server:
            for end in (request, server):
                end.settimeout(IDLE_SECONDS)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_copy, args=(request, server), daemon=True).start()
            _copy(server, request)


if __name__ == "__main__":
    Gate((sys.argv[1], int(sys.argv[2])), socketserver.BaseRequestHandler).serve_forever()
