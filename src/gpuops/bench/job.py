"""The batch job: gpuops bench run. It needs only the plan and the standard library, as compute nodes have no more."""

from __future__ import annotations

import contextlib
import http.client
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path

from .. import files, slurm
from ..errors import BadInput, Failure
from ..shared import hostlist
from . import results, steps, stored
from .steps import Running
from .stored import Step

POLL_SECONDS, HEALTH_SECONDS, PROGRESS_SECONDS = 0.2, 2, 60
# After a failure the nodes should be free soon.
STOP_AFTER_FAILURE_SECONDS = 10
REFUSED = -1


class Stopped(Exception):
    """By scancel or the time limit."""


def health(address: str, port: int) -> int:
    """The HTTP status; REFUSED if nothing listens, and 0 if it is too busy to say."""
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=3)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status
        except (OSError, http.client.HTTPException) as error:
            return REFUSED if isinstance(error, ConnectionRefusedError) else 0


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


class Job:
    def __init__(self, plan_file: Path) -> None:
        if "SLURM_JOB_NODELIST" not in os.environ:
            raise BadInput("bench run works only inside a job; use gpuops bench submit")
        self.plan, self.directory = stored.load_plan(plan_file), plan_file.parent
        self.nodes = hostlist.expand(os.environ["SLURM_JOB_NODELIST"])
        if len(self.nodes) < self.plan["nodes"]:
            raise BadInput(f"the plan needs {self.plan['nodes']} nodes, and the job has {len(self.nodes)}")
        slurm.forget_callers_defaults()
        known = slurm.addresses()
        self.addresses = [known.get(node, node) for node in self.nodes]
        self.running: list[Running] = []
        self.healthy: list[Running] = []
        self.shortfalls: list[str] = []
        self.signalled = False
        self.next_health_check = 0.0

    def run(self) -> int:
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "signalled", True))
        self._note("RUNNING", "")
        try:
            self._work()
        except Stopped:
            self._end("CANCELLED", "the job was cancelled, or reached its time limit")
            steps.stop(self.running, self.plan["stop_timeout_s"])
        except (Failure, OSError) as failure:
            self._end("FAILED", str(failure))
            steps.stop(self.running, STOP_AFTER_FAILURE_SECONDS)
        else:
            self._end("FAILED" if self.shortfalls else "COMPLETED", "; ".join(self.shortfalls))
            return int(bool(self.shortfalls))
        return 1

    def _note(self, state: str, message: str) -> None:
        status = {"job": int(os.environ["SLURM_JOB_ID"]), "nodes": self.nodes, "state": state, "message": message}
        with contextlib.suppress(OSError):
            files.save(self.directory / stored.STATUS, {"format": stored.FORMAT, **status})

    def _end(self, state: str, message: str) -> None:
        self._note(state, message.partition("\n")[0].partition(". The end of")[0])
        say(f"{state}: {message}" if message else state)

    def _work(self) -> None:
        server_file = steps.fill(self.plan["files"][stored.SERVER_FILE], self.addresses)
        files.replace(self.directory / stored.SERVER_FILE, server_file)
        for step in self.plan["setup"]:
            self._complete(step)
        for one in self.plan["rounds"]:
            servers = [self._start(step) for step in one["servers"]]
            self._await_health(servers)
            for step in one["clients"]:
                self._measure(step) if "concurrency" in step else self._complete(step)
            self._stop(servers)

    def _start(self, step: Step) -> Running:
        where = f", at {self.nodes[step['node']]}:{step['port']}" if "port" in step else ""
        say(f"starting {step['name']}{where}")
        self.running.append(Running(step, self.directory, self.nodes, self.addresses))
        return self.running[-1]

    def _watch(self, done: Callable[[], bool]) -> None:
        while not done():
            self._look()
            time.sleep(POLL_SECONDS)
        self._look()

    def _look(self) -> None:
        dead = next((server for server in self.running if "port" in server.step and server.ended), None)
        if dead:
            time.sleep(1)  # scancel signals the steps first
        if self.signalled:
            raise Stopped
        if dead:
            raise dead.failure("died")
        # trtllm-llmapi-launch can outlive the server that it started.
        if time.monotonic() > self.next_health_check:
            for server in (server for server in self.healthy if self._health(server) == REFUSED):
                time.sleep(1)
                raise Stopped if self.signalled else server.failure("died")
            self.next_health_check = time.monotonic() + HEALTH_SECONDS

    def _health(self, server: Running) -> int:
        return health(self.addresses[server.step["node"]], server.step["port"])

    def _complete(self, step: Step) -> None:
        running = self._start(step)
        self._watch(lambda: running.ended)
        self.running.remove(running)
        if status := running.process.returncode:
            self.next_health_check = 0
            self._look()  # a dead worker is the better explanation
            raise running.failure(f"failed with status {status}")

    def _await_health(self, servers: list[Running]) -> None:
        began = said = time.monotonic()

        def all_healthy() -> bool:
            nonlocal said
            self.healthy += [server for server in servers if server not in self.healthy and self._health(server) == 200]
            waiting = [server for server in servers if server not in self.healthy]
            if waiting and time.monotonic() - began > self.plan["health_timeout_s"]:
                raise waiting[0].failure(
                    f"was not healthy within the server_health_timeout of {self.plan['health_timeout_s']} s"
                )
            if waiting and time.monotonic() - said > PROGRESS_SECONDS:
                said = time.monotonic()
                say(f"still loading: {', '.join(server.name for server in waiting)}")
            time.sleep(0.5 * bool(waiting))
            return not waiting

        self._watch(all_healthy)
        say(f"all servers are healthy after {time.monotonic() - began:.0f} s")

    def _measure(self, step: Step) -> None:
        """The client exits 0 however many requests have failed."""
        path = self.directory / step["name"] / stored.RESULT
        path.parent.mkdir(exist_ok=True)
        if path.exists():  # of this job before it was requeued
            path.rename(path.with_name(f"result-{time.time():.0f}.json"))
        self._complete(step)
        result = results.read(path)
        if result.failed:
            self.shortfalls.append(f"{result.failed} of {result.requests} requests failed in {step['name']}")
        say(f"{step['name']}: {result.output_throughput or 0:,.0f} tokens/s, {result.failed} requests failed")

    def _stop(self, servers: list[Running]) -> None:
        say("stopping the servers")
        self.running, self.healthy = [], []
        for name in steps.stop(servers, self.plan["stop_timeout_s"]):
            say(f"warning: {name} did not stop within {self.plan['stop_timeout_s']} s, and was killed")
        for trace in filter(None, (server.step.get("trace") for server in servers)):
            if not any(self.directory.glob(f"{trace}_*")):
                say(f"warning: there is no {trace}; the run may have ended before its profile range")
