"""A few seconds of work for one GPU, through CUDA's driver interface: it checks results and measures speed."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, NamedTuple

from .. import child, pci
from ..findings import FAIL, RESET, UNKNOWN, Finding, Gpu

SECONDS = 120
DEVICE_BYTES, HOST_BYTES = 512 << 20, 64 << 20  # the first is well above any GPU's cache
TRANSFERS, COPIES, LAUNCHES = 50, 500, 5
PATTERN = 0xA55A3CC3
BLOCKS, THREADS, ROUNDS, CHAINS = 4096, 256, 1 << 20, 8
# Uncorrectable ECC and NVLink errors, a timeout, and faults inside a kernel that is known to be right.
HARDWARE_ERRORS = {214, 220, 700, 702, 714, 715, 716, 717, 718, 719}
UNITS = {"to the GPU": "GB/s", "from the GPU": "GB/s", "within its memory": "GB/s", "in arithmetic": "TFLOP/s"}

# Each thread counts in floating point, where every sum is exact, so that any other result is an error.
_KERNEL = """
.version 6.0
.target sm_60
.address_size 64
.visible .entry count(.param .u64 results, .param .f32 one) {{
  .reg .f32 %sum<{chains}>, %one;
  .reg .u32 %round, %block, %thread;
  .reg .u64 %place;
  .reg .pred %more;
  ld.param.f32 %one, [one];
  {start}
  mov.u32 %round, 0;
again:
  {step}
  add.u32 %round, %round, 1;
  setp.lt.u32 %more, %round, {rounds};
  @%more bra again;
  {total}
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %block, {threads}, %thread;
  ld.param.u64 %place, [results];
  mad.wide.u32 %place, %thread, 4, %place;
  st.f32 [%place], %sum0;
  ret;
}}
""".format(
    chains=CHAINS,
    rounds=ROUNDS,
    threads=THREADS,
    start="".join(f"mov.f32 %sum{chain}, {chain}.0;" for chain in range(CHAINS)),
    step="".join(f"fma.rn.f32 %sum{chain}, %sum{chain}, %one, %one;" for chain in range(CHAINS)),
    total="".join(f"add.f32 %sum0, %sum0, %sum{chain};" for chain in range(1, CHAINS)),
)


class Result(NamedTuple):
    speeds: dict[str, float]  # by the keys of UNITS
    problem: Finding | None


class _Broken(Exception):
    """The GPU is at fault. Any other error only means that the test could not run."""


def run(gpu: Gpu, uuid: str) -> Result:
    outcome = child.collect(functools.partial(_conversation, str(gpu.pci), uuid), SECONDS)
    speeds = dict(outcome.items)
    if broken := speeds.pop("broken", outcome.late and f"hangs: {outcome.error}"):
        return Result({}, gpu.finding(FAIL, f"under load {broken}", RESET))
    if outcome.error:
        return Result({}, gpu.finding(UNKNOWN, f"could not be put under load: {outcome.error}"))
    return Result(speeds, None)


def _conversation(address: str, uuid: str) -> Iterator[tuple[str, Any]]:
    os.environ.update(CUDA_VISIBLE_DEVICES=uuid, CUDA_CACHE_DISABLE="1")
    # Memory on the other socket would make a healthy GPU look slow.
    with contextlib.suppress(OSError, ValueError):
        ranges = (list(map(int, part.split("-"))) for part in pci.nearby_cpus(address).split(","))
        os.sched_setaffinity(0, [cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)])
    try:
        yield from zip(UNITS, _Session().speeds())
    except _Broken as error:
        yield "broken", str(error)


class _Session:
    """The process ends with the test, which frees everything."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.call(
            "cuCtxSetCurrent", self.made(c_void_p, "cuDevicePrimaryCtxRetain", self.made(c_int, "cuDeviceGet", 0))
        )
        self.host = self.made(c_void_p, "cuMemAllocHost_v2", c_size_t(HOST_BYTES))
        self.first, self.second = (self.made(c_uint64, "cuMemAlloc_v2", c_size_t(DEVICE_BYTES)) for _ in range(2))

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, name)(*arguments):
            raise (_Broken if status in HARDWARE_ERRORS else OSError)(f"gives CUDA error {status} in {name}")

    def made(self, kind: Any, name: str, *arguments: Any) -> Any:
        self.call(name, byref(result := kind()), *arguments)
        return result

    def per_second(self, amount: float, times: int, work: Callable[[], None]) -> float:
        """By the GPU's own clock, after a first round that wakes it up."""
        start, end = (self.made(c_void_p, "cuEventCreate", 0) for _ in range(2))
        work()
        self.call("cuEventRecord", start, None)
        for _ in range(times):
            work()
        self.call("cuEventRecord", end, None)
        self.call("cuEventSynchronize", end)
        return round(amount * times * 1000 / float(self.made(c_float, "cuEventElapsedTime", start, end).value), 1)

    def holds(self, memory: c_uint64, size: int, word: bytes) -> bool:
        expected = word * (min(size, HOST_BYTES) // len(word))
        for offset in range(0, size, len(expected)):
            self.call("cuMemcpyDtoH_v2", self.host, c_uint64(memory.value + offset), c_size_t(len(expected)))
            if ctypes.CDLL(None).memcmp(self.host, expected, c_size_t(len(expected))):
                return False
        return True

    def speeds(self) -> Iterator[float]:
        for name, to, source in (("HtoD", self.first, self.host), ("DtoH", self.host, self.first)):
            transfer = functools.partial(self.call, f"cuMemcpy{name}Async_v2", to, source, c_size_t(HOST_BYTES), None)
            yield self.per_second(HOST_BYTES / 1e9, TRANSFERS, transfer)
        yield self._memory()
        yield self._arithmetic()

    def _memory(self) -> float:
        def there_and_back() -> None:
            for to, source in ((self.second, self.first), (self.first, self.second)):
                self.call("cuMemcpyDtoDAsync_v2", to, source, c_size_t(DEVICE_BYTES), None)

        self.call("cuMemsetD32_v2", self.first, c_uint(PATTERN), c_size_t(DEVICE_BYTES // 4))
        speed = self.per_second(4 * DEVICE_BYTES / 1e9, COPIES, there_and_back)  # two reads and two writes
        if not self.holds(self.first, DEVICE_BYTES, bytes(c_uint(PATTERN))):
            raise _Broken("gives back other data than it was given")
        return speed

    def _arithmetic(self) -> float:
        module = self.made(c_void_p, "cuModuleLoadData", _KERNEL.encode())
        kernel, one = self.made(c_void_p, "cuModuleGetFunction", module, b"count"), c_float(1)
        arguments = (c_void_p * 2)(ctypes.addressof(self.first), ctypes.addressof(one))
        launch = ("cuLaunchKernel", kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, None, arguments, None)
        speed = self.per_second(2 * BLOCKS * THREADS * ROUNDS * CHAINS / 1e12, LAUNCHES, lambda: self.call(*launch))
        if not self.holds(self.first, 4 * BLOCKS * THREADS, bytes(c_float(CHAINS * ROUNDS + sum(range(CHAINS))))):
            raise _Broken("computes wrong results")
        return speed
