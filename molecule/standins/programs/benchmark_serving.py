"""A stand-in for TensorRT-LLM's load client. Like it, this exits 0 however many requests fail."""

from __future__ import annotations

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..serving import request


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("model", "backend", "host", "dataset-path", "result-dir", "result-filename", "percentile-metrics"):
        parser.add_argument(f"--{name}")
    for name in ("port", "num-prompts", "max-concurrency", "random-input-len", "random-output-len"):
        parser.add_argument(f"--{name}", type=int, default=128)
    for name in ("ignore-eos", "no-test-input", "save-result", "random-ids", "non-streaming", "trust-remote-code"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--dataset-name", choices=("random", "trtllm_custom"), required=True)
    parser.add_argument("--random-range-ratio", type=float, default=0)
    parser.add_argument("--metric-percentiles", default="99")
    options = parser.parse_args(arguments)
    if options.dataset_name == "trtllm_custom":
        json.loads(Path(options.dataset_path).read_text().splitlines()[0])
    elif not options.random_ids or options.random_range_ratio >= 1:
        parser.error("random prompts need --random-ids or a download, and a ratio below 1")
    return options


def main(arguments: list[str]) -> int:
    options = _options(arguments)

    def timed(_: int) -> float | None:
        start = time.monotonic()
        status = request(f"http://{options.host}:{options.port}/v1/completions", b'{"prompt": "x"}')
        return (time.monotonic() - start) * 1000 if status == 200 else None

    began = time.monotonic()
    with ThreadPoolExecutor(options.max_concurrency) as pool:
        times = sorted(filter(None, pool.map(timed, range(options.num_prompts))))
    duration, tokens = time.monotonic() - began, options.random_output_len
    result = {"num_prompts": options.num_prompts, "completed": len(times), "duration": duration, "request_rate": "inf"}
    result["output_throughput"] = len(times) * tokens / duration
    result["user_throughput"] = sum(1000 * tokens / ms for ms in times) / max(len(times), 1)
    for rank in options.metric_percentiles.split(","):
        ms = times[len(times) * int(rank) // 100] if times else 0
        result.update({f"p{rank}_ttft_ms": ms / 2, f"p{rank}_tpot_ms": ms / 2 / tokens})
    print(f"Total failed requests: {options.num_prompts - len(times)}")
    if options.save_result:
        Path(options.result_dir, options.result_filename).write_text(json.dumps(result))
    return 0
