"""The programs that run in the container, with their arguments."""

from __future__ import annotations

import json
from pathlib import Path

from .config import CTX, E2E, ENDPOINTS, GEN, AccuracyTask, Config
from .placement import SERVER_PORT
from .results import PERCENTILES

NSYS_OPTIONS = (
    "--force-overwrite=true --trace=cuda,nvtx,python-gil --capture-range=cudaProfilerApi --capture-range-end=stop "
    "--cuda-graph-trace=node --gpu-metrics-devices=none"
)
SERVER_SECONDS = 7200


def worker(config: Config, host: str, port: int, options_file: Path) -> list[str]:
    binding = ["numactl", "-m", "0,1"] if config.numa_bind else []
    # Newer releases call the last option --config, and still take this name.
    options = ["--host", host, "--port", str(port), "--extra_llm_api_options", str(options_file)]
    return [*binding, "trtllm-serve", config.model, *options]


def nsys(trace: Path) -> list[str]:
    return ["nsys", "profile", f"--output={str(trace).replace('%', '%%')}_%q{{SLURM_PROCID}}", *NSYS_OPTIONS.split()]


def front_server(config: Config, server_file: Path) -> list[str]:
    start_seconds = max(config.health_seconds, SERVER_SECONDS)
    return [
        "trtllm-serve",
        "disaggregated",
        "-c",
        str(server_file),
        "-t",
        str(start_seconds),
        "-r",
        str(SERVER_SECONDS),
    ]


def build(config: Config) -> list[str]:
    architectures = ["--cuda_architectures", config.cuda_architectures] if config.cuda_architectures else []
    options = ["--trt_root", "/usr/local/tensorrt", "--benchmarks", "--use_ccache", "--clean"]
    return ["python3", "scripts/build_wheel.py", *options, *architectures]


def _client(config: Config, host: str, prompts: int) -> list[str]:
    trusting = any(its.trust_remote_code for its in config.workers.values())
    return [
        *("python3", "-m", "tensorrt_llm.serve.scripts.benchmark_serving", "--model", config.model),
        *("--backend", "openai", "--host", host, "--port", str(SERVER_PORT), "--num-prompts", str(prompts)),
        *("--ignore-eos", "--no-test-input", *(["--trust-remote-code"] if trusting or config.random_lengths else [])),
    ]


def _random(input_length: int, output_length: int, least_share: float = 1) -> list[str]:
    """From that share of each length up to all of it. The client takes a middle, and a spread to either side."""
    middle = (1 + least_share) / 2
    lengths = (str(max(int(length * middle), 1)) for length in (input_length, output_length))
    return [
        *("--dataset-name", "random", "--random-ids", "--random-input-len", next(lengths)),
        *("--random-output-len", next(lengths), "--random-range-ratio", f"{(1 - middle) / middle:.6f}"),
    ]


def warmup(config: Config, host: str) -> list[str]:
    """Enough small requests for every pair of ranks to connect; empty if none is wanted."""
    count = config.warmup_requests
    if config.mode == E2E and not config.has("warmup_requests"):
        ctx, gen = (config.servers(role) * config.workers[role].data_parallel for role in (CTX, GEN))
        count = 2 * ctx * gen
    lengths = min(100, config.input_length), min(10, config.output_length)
    return [*_client(config, host, count), *_random(*lengths), "--non-streaming"] if count else []


def load(config: Config, host: str, concurrency: int, result: Path) -> list[str]:
    if config.dataset and not config.random_lengths:
        prompts = ["--dataset-name", "trtllm_custom", "--dataset-path", config.dataset]
    else:
        prompts = _random(config.input_length, config.output_length, config.ratio if config.random_lengths else 1)
    return [
        *_client(config, host, concurrency * config.multi_round),
        *prompts,
        *("--max-concurrency", str(concurrency), *([] if config.streaming else ["--non-streaming"])),
        *("--save-result", "--result-dir", str(result.parent), "--result-filename", result.name),
        *("--percentile-metrics", "ttft,tpot,itl,e2el", "--metric-percentiles", ",".join(map(str, PERCENTILES))),
    ]


def accuracy(config: Config, host: str, name: str, task: AccuracyTask, output: Path, custom: Path) -> list[str]:
    address = f"http://{host}:{SERVER_PORT}/{ENDPOINTS[task.model]}"
    model_args = ",".join(filter(None, [f"model={config.model}", f"base_url={address}", task.model_args]))
    command = [config.accuracy_program, "--model", task.model, "--tasks", name, "--model_args", model_args]
    command += ["--log_samples", "--output_path", str(output)]
    for key, value in task.options.items():
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        if key == "custom_config":
            command.append(f"--include_path={custom}")
        elif text.lower() not in ("false", "null"):
            command.append(f"--{key}" if text.lower() == "true" else f"--{key}={text}")
    return command
