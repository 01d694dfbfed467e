"""One model for all three generations of TensorRT-LLM's config.yaml."""

from __future__ import annotations

import contextlib
import difflib
import functools
from typing import Any

from yaml import MappingNode, Node

from .. import files, paths
from . import document, values
from .keys import Key, Remark, Remarks, Section, Unreadable, check_free_text
from .values import free_form, switch, variables, whole, word

E2E, GEN_ONLY, NO_CONTEXT = "e2e", "gen_only", "gen_only_no_context"
CTX, GEN = "ctx", "gen"
ENDPOINTS = {"local-completions": "v1/completions", "local-chat-completions": "v1/chat/completions"}
_count, _length = whole(1, 1024), whole(1, 100_000_000)


class Worker(Section):
    """What the launcher needs to know of a worker's options. All of them are passed on."""

    tensor_parallel = Key("tensor_parallel_size", _count, 1)
    pipeline_parallel = Key("pipeline_parallel_size", _count, 1)
    context_parallel = Key("context_parallel_size", _count, 1)
    attention_dp = Key("enable_attention_dp", switch, False)
    chunked_prefill = Key("enable_chunked_prefill", switch, False)
    trust_remote_code = Key("trust_remote_code", switch, False)
    # 0 where the worker's own default holds.
    max_batch_size = Key("max_batch_size", _length, 0)
    max_seq_len = Key("max_seq_len", _length, 0)
    max_num_tokens = Key("max_num_tokens", _length, 0)
    buffer_tokens = Key("cache_transceiver_config.max_tokens_in_buffer", whole(0, 100_000_000), 0)
    transceiver = Key("cache_transceiver_config.backend", word, "")

    @property
    def gpus(self) -> int:
        return self.tensor_parallel * self.pipeline_parallel * self.context_parallel

    @property
    def data_parallel(self) -> int:
        return self.tensor_parallel if self.attention_dp else 1

    def label(self, *names: str) -> str:
        """A number for the log directory's name."""
        found = (self.find(name)[0] for name in names)
        return next((node.value for node in found if node and str(node.value).isdecimal()), "0")

    def refuse_misspellings(self) -> None:
        """A misspelt size would be taken for 1, and the job would get the wrong nodes."""
        given = document.entries(self.node)
        absent = [key.names[0] for key in self.keys.values() if key.names[0] not in given]
        for name, (node, _) in given.items():
            for close in difflib.get_close_matches(name, absent, n=1, cutoff=0.87):
                if not name.endswith(close):
                    message = f"is not a known key; did you mean {close}?"
                    self.remarks.problems.append(Remark(document.line(node), self.prefix + name, message))


class AccuracyTask(Section):
    model = Key("model", values.one_of(*ENDPOINTS), "local-completions")
    model_args = Key("model_args_extra", word, "")
    options: Key[dict[str, Any]] = Key("extra_kwargs", free_form, {})


class Config(Section):
    script_file = Key("slurm.script_file", word, "disaggr_torch.slurm")
    partition = Key("slurm.partition", word, "")
    account = Key("slurm.account", word, "")
    job_name = Key("slurm.job_name", word, "gpuops-bench")
    job_time = Key("slurm.job_time", values.time_limit)
    extra_args: Key[list[str]] = Key("slurm.extra_args", values.words, [])
    set_segment = Key("slurm.set_segment", switch, True)
    numa_bind = Key("slurm.numa_bind", switch, False)

    mode = Key("benchmark.mode", values.one_of(E2E, GEN_ONLY, NO_CONTEXT))
    enable_benchmark = Key("benchmark.enable_benchmark", switch, True)
    random_lengths = Key("benchmark.use_nv_sa_benchmark", switch, False)
    aiperf = Key("benchmark.use_aiperf", switch, False)
    multi_round = Key("benchmark.multi_round", whole(1, 100_000))
    ratio = Key("benchmark.benchmark_ratio", values.fraction, 1.0)
    streaming = Key("benchmark.streaming", switch, True)
    concurrencies = Key("benchmark.concurrency_list", values.concurrencies)
    input_length = Key("benchmark.input_length sequence.input_length", _length)
    output_length = Key("benchmark.output_length sequence.output_length", _length)
    dataset = Key("benchmark.dataset_file environment.dataset_file", word, "")
    client_env: Key[dict[str, str]] = Key("benchmark.env_var", variables, {})
    warmup_requests = Key("benchmark.ucx_warmup_requests", whole(0, 1_000_000), 0)

    gpus_per_node = Key("hardware.gpus_per_node", whole(1, 72))
    ctx_servers = Key("hardware.num_ctx_servers", whole(0, 1024))
    gen_servers = Key("hardware.num_gen_servers", _count)
    compact = Key("hardware.compact_packing", switch, False)

    image = Key("environment.container_image", word)
    mounts: Key[list[str]] = Key("environment.container_mount", values.mounts, [])
    model = Key("environment.model_path", word)
    work_dir = Key("environment.work_dir", word, ".")
    log_dir = Key("environment.log_dir", word, "")
    wheel = Key("environment.trtllm_wheel_path", word, "")
    repository = Key("environment.trtllm_repo", word, "")
    build_wheel = Key("environment.build_wheel", switch, False)
    cuda_architectures = Key("environment.cuda_architectures", word, "")
    worker_env: Key[dict[str, str]] = Key("environment.worker_env_var", variables, {})
    ctx_env: Key[dict[str, str]] = Key("environment.ctx_worker_env_var", variables, {})
    gen_env: Key[dict[str, str]] = Key("environment.gen_worker_env_var", variables, {})
    server_env: Key[dict[str, str]] = Key("environment.server_env_var", variables, {})
    health_seconds = Key("environment.server_health_timeout", whole(1, 604_800), 1800)

    nsys = Key("profiling.nsys_on", switch, False)
    ctx_range = Key("profiling.ctx_profile_range", values.profile_range, "10-30", blank=True)
    gen_range = Key("profiling.gen_profile_range", values.profile_range, "200-250", blank=True)
    inspector = Key("profiling.nccl_inspector", switch, False)

    accuracy = Key("accuracy.enable_accuracy_test", switch, False)
    accuracy_model = Key("accuracy.model", values.one_of(*ENDPOINTS), "local-completions")
    accuracy_model_args = Key("accuracy.model_args_extra", word, "")
    accuracy_tasks: Key[Node | None] = Key("accuracy.tasks", lambda node: node, None)
    accuracy_env: Key[dict[str, str]] = Key("accuracy.env_var", variables, {})
    accuracy_program = Key("accuracy.executable", word, "lm_eval")

    ctx_options: Key[Node | None] = Key("worker_config.ctx", values.mapping, None)
    gen_options = Key("worker_config.gen", values.mapping)
    eplb_slots = Key("worker_config.eplb_num_slots", whole(0, 1_000_000), 0)
    router: Key[dict[str, Any]] = Key("router_config", free_form, {})
    server_extra: Key[dict[str, Any]] = Key("server_config_extra", free_form, {})
    metadata: Key[dict[str, Any]] = Key("metadata", free_form, {})

    @functools.cached_property
    def workers(self) -> dict[str, Worker]:
        """By role, in the order in which they are placed."""
        roles = (CTX, GEN) if vars(self).get("mode") != NO_CONTEXT else (GEN,)
        return {
            role: Worker(self.find(f"worker_config.{role}")[0], f"worker_config.{role}.", self.remarks)
            for role in roles
        }

    def servers(self, role: str) -> int:
        return {CTX: self.ctx_servers, GEN: self.gen_servers}[role] if role in self.workers else 0

    @functools.cached_property
    def tasks(self) -> dict[str, AccuracyTask]:
        """The second generation has a list of names with shared settings, the third a mapping."""
        node = self.accuracy_tasks
        shared: dict[str, Any] = {"model": self.accuracy_model, "model_args": self.accuracy_model_args}
        if isinstance(node, MappingNode):
            nodes: dict[str, Node | None] = {name: value for name, (_, value) in document.entries(node).items()}
        else:
            shared["options"] = {"trust_remote_code": True}
            try:
                nodes = dict.fromkeys(values.names(node) if node else ["gsm8k"])
            except ValueError as error:
                self.problem("accuracy_tasks", str(error))
                raise Unreadable from error
        return {name: AccuracyTask(its, f"accuracy.tasks.{name}.", self.remarks, shared) for name, its in nodes.items()}


def site_defaults() -> dict[str, Any]:
    stored = files.load(paths.CONFIGURATION / "bench.json")
    return {name: stored.get(name) for name in ("partition", "account", "image", "mounts")}


def read(path: str) -> Config:
    """With whatever is wrong in its `remarks`."""
    root = document.read(path)
    config = Config(root, "", Remarks(path), site_defaults())
    config.refuse_unknown_keys()
    for name, (_, node) in document.entries(root).items():
        check_free_text(node, name, config.remarks)
    for worker in config.workers.values():
        worker.refuse_misspellings()
    with contextlib.suppress(Unreadable):
        for task in config.tasks.values():
            task.refuse_unknown_keys()
    return config
