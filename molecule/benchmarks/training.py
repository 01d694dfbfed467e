"""Seeded, simulated training jobs with planted faults, written as NCCL Inspector's dumps.

Every rank has a clock. A collective ends for all its ranks when the last has arrived and the data has moved, so
waiting spreads through tensor, pipeline and data parallel groups as it does in a real job.
"""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

Place = tuple[int, int, int]  # replica, stage, shard
Group = tuple[Place, ...]
EPOCH_US, DUMP_US = 1_800_000_000_000_000, 500_000
LINE = (
    '{{"header":{{"id":"0x{id:014x}","comm_name":"unknown","rank":{rank},"n_ranks":{ranks},"nnodes":{nodes}}},'
    '"metadata":{{"inspector_output_format_version":"v4.0","git_rev":"unknown",'
    '"rec_mechanism":"nccl_profiler_interface","dump_timestamp_us":{written},"hostname":"{host}","pid":{pid}}},'
    '"{k}_perf":{{"{k}":"{name}","{k}_sn":{sn},"{k}_msg_size_bytes":{size},"{k}_exec_time_us":{us},'
    '"{k}_timing_source":"kernel_gpu","{k}_algobw_gbs":{gbs:.6f},"{k}_busbw_gbs":{gbs:.6f}}}}}\n'
)


@dataclass(frozen=True)
class Fault:
    share: float  # of a step
    every: int = 1  # steps
    spread: bool = False  # a slow GPU, which loses time in every layer, rather than a pause


@dataclass
class Training:
    replicas: int = 2
    stages: int = 1
    shards: int = 4
    steps: int = 60
    layers: int = 2
    step_us: float = 400_000
    jitter: float = 0.01  # of each stretch of computing
    speed_spread: float = 0.003  # between healthy GPUs
    pauses: float = 0.0  # the chance that a rank stalls in a step, as for garbage collection
    messages: bool = True  # whether sends and receives are recorded
    lost: float = 0.0
    faults: dict[Place, Fault] = field(default_factory=dict)
    slow_host: str = ""

    @property
    def places(self) -> list[Place]:
        return list(itertools.product(range(self.replicas), range(self.stages), range(self.shards)))

    def process(self, place: Place) -> tuple[str, int]:
        number = (place[0] * self.stages + place[1]) * self.shards + place[2]
        return f"gpu{number // 8:02}", 4000 + number

    @property
    def culprits(self) -> set[tuple[str, int]]:
        return set(map(self.process, self.faults))

    def groups(self, *varying: int) -> list[Group]:
        found: dict[tuple[int, ...], list[Place]] = {}
        for place in self.places:
            found.setdefault(tuple(v for axis, v in enumerate(place) if axis not in varying), []).append(place)
        return [tuple(group) for group in found.values()]

    def write(self, directory: Path, seed: int = 0) -> Path:
        directory.mkdir(parents=True, exist_ok=True)
        run = _Run(self, random.Random(seed))
        for step in range(self.steps):
            run.step(step)
        for place, lines in run.lines.items():
            (directory / "{}-pid{}.log".format(*self.process(place))).write_text("".join(lines))
        return directory


def drawn(seed: int, *, faulty: bool) -> Training:
    chance = random.Random(seed)
    shapes = itertools.product((1, 2, 3, 4, 8), (1, 1, 2, 4), (1, 2, 4, 8))
    job = Training(
        *chance.choice([shape for shape in shapes if 2 <= math.prod(shape) <= 64]),
        steps=chance.randint(40, 120),
        layers=chance.randint(1, 4),
        step_us=10 ** chance.uniform(4.7, 6.3),
        jitter=chance.uniform(0.002, 0.015),
        speed_spread=chance.uniform(0, 0.004),
        pauses=chance.choice([0, 0, 0.002, 0.005]),
        lost=chance.choice([0, 0, 0, 0.1]),
    )
    count = min(chance.choice([1, 1, 2, 3]), max(len(job.places) // 4, 1)) if faulty else 0
    for place in chance.sample(job.places, count):
        job.faults[place] = Fault(0.05 * 10 ** chance.random(), chance.choice([1, 1, 1, 2, 4]), chance.random() < 0.4)
    return job


class _Run:
    def __init__(self, job: Training, chance: random.Random) -> None:
        self.job, self.chance = job, chance
        self.clock = {place: chance.uniform(0, job.step_us) for place in job.places}
        self.speed = {place: chance.gauss(1, job.speed_spread) for place in job.places}
        self.lines: dict[Place, list[str]] = {place: [] for place in job.places}
        self.numbers: Counter[object] = Counter()
        self.communicators: dict[tuple[Group, bool], tuple[int, set[str]]] = {}
        self.tensor, self.pipelines, self.data, (self.world,) = (
            job.groups(*axes) for axes in ([2], [1], [0], [0, 1, 2])
        )

    def step(self, number: int) -> None:
        job = self.job
        faults = {place: fault for place, fault in job.faults.items() if number % fault.every == fault.every - 1}
        stretch = 0.8 * job.step_us / (job.stages * job.layers)
        for stage, layer in itertools.product(range(job.stages), range(job.layers)):
            groups = [group for group in self.tensor if group[0][1] == stage]
            for place in itertools.chain(*groups):
                fault = faults.get(place)
                extra = fault.share * (1 / job.layers if fault.spread else layer == 0) if fault else 0
                extra += self.chance.expovariate(10) if layer == 0 and self.chance.random() < job.pauses else 0
                self.clock[place] += (
                    stretch * self.speed[place] * self.chance.gauss(1, job.jitter) + extra * job.step_us
                )
            for group in groups:
                self._collective(group, "AllReduce", 1 << 25, stretch / 10)
            if layer == job.layers - 1 and stage < job.stages - 1:
                for pipeline in self.pipelines:
                    self._message(pipeline, stage, stage + 1)
        for pipeline, stage in itertools.product(self.pipelines, range(job.stages - 1, 0, -1)):
            self._message(pipeline, stage, stage - 1)
        for group in self.data:
            self._collective(group, "ReduceScatter", 1 << 27, 0.05 * job.step_us)
            self._collective(group, "AllGather", 1 << 27, 0.05 * job.step_us)
        self._collective(self.world, "AllReduce", 1 << 13, 40)

    def _collective(self, group: Group, name: str, size: int, us: float) -> None:
        if len(group) > 1:
            hosts = self._communicator(group, False)[1]
            us *= self.chance.gauss(1, 0.02) * (3 if self.job.slow_host in hosts and len(hosts) > 1 else 1)
            end = max(self.clock[place] for place in group) + us
            for place in group:
                self._record(group, place, name, size, end)

    def _message(self, group: Group, source: int, target: int) -> None:
        end = max(self.clock[group[source]], self.clock[group[target]]) + self.job.step_us / 500
        self._record(group, group[source], "Send", 1 << 23, end)
        self._record(group, group[target], "Recv", 1 << 23, end)

    def _communicator(self, group: Group, messages: bool) -> tuple[int, set[str]]:
        if (group, messages) not in self.communicators:
            self.communicators[group, messages] = self.chance.getrandbits(56), {self.job.process(p)[0] for p in group}
        return self.communicators[group, messages]

    def _record(self, group: Group, place: Place, name: str, size: int, end: float) -> None:
        us, self.clock[place] = max(round(end - self.clock[place] + self.chance.uniform(-3, 3)), 1), end
        message = name in ("Send", "Recv")
        identity, hosts = self._communicator(group, message)
        self.numbers[identity, place, name] += 1
        if (message and not self.job.messages) or self.chance.random() < self.job.lost:
            return
        host, pid = self.job.process(place)
        header = {"id": identity, "rank": group.index(place), "ranks": len(group), "nodes": len(hosts)}
        origin = {"written": EPOCH_US + math.ceil(end / DUMP_US) * DUMP_US, "host": host, "pid": pid}
        sn, kind = self.numbers[identity, place, name] - (not message), "p2p" if message else "coll"
        line = LINE.format(**header, **origin, k=kind, name=name, sn=sn, size=size, us=us, gbs=size / us / 1000)
        self.lines[place].append(line)
