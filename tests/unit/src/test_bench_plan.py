"""gpuops bench plan."""

import json
import re

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gpuops.bench import task
from plugins.plugin_utils._model._paths import ROLES

OURS = """\
slurm:
  partition: main
  job_time: 12:00:00
  extra_args: ""
benchmark:
  mode: e2e
  multi_round: 2
  streaming: true
  concurrency_list: "4 8"
  input_length: 100
  output_length: 20
hardware:
  gpus_per_node: 4
  num_ctx_servers: 2
  num_gen_servers: 1
environment:
  container_image: image
  model_path: /model
  worker_env_var: A=1
profiling:
  nsys_on: true
  ctx_profile_range: 1-2
  gen_profile_range: 3-4
worker_config:
  ctx: &ctx
    tensor_parallel_size: 2
    max_seq_len: 100
    cuda_graph_config: null
  gen:
    <<: *ctx
    pipeline_parallel_size: 3
    max_seq_len: 120
    max_batch_size: 4
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.fixture
def plan(gpuops, tmp_path, node_paths):
    """Plans our file with some of its text replaced. Gives the plan, or the problems as one text."""

    def run(*changes, text=OURS, encoding="utf-8"):
        for old, new in zip(changes[::2], changes[1::2]):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
        status, result, errors = gpuops("bench", "plan", tmp_path / "c.yaml", "--json", "--log-dir", tmp_path / "logs")
        assert status == (2 if "problems" in result else 0)
        return errors if status else result

    return run


def steps(plan):
    return {step["name"]: step for one in plan["rounds"] for kind in one.values() for step in kind}


@pytest.mark.parametrize(
    ("mode", "generating", "more", "nodes"),
    [
        ("e2e", 8, {"sequence": {"input_length": 100, "output_length": 20}}, 3),
        ("e2e", 32, {"accuracy": {"enable_accuracy_test": False}}, 9),
        ("gen_only", 16, {"metadata": {"model_name": "made-up"}}, 5),
        (
            "e2e",
            8,
            {"accuracy": {"enable_accuracy_test": False, "tasks": {"gsm8k": {"model": "local-completions"}}}},
            3,
        ),
    ],
)
def test_files_in_each_of_upstreams_layouts(plan, mode, generating, more, nodes):
    given = {**yaml.safe_load(OURS), **more}
    given["slurm"].update(
        script_file="disaggr_torch.slurm", partition="<partition>", job_time="02:00:00", numa_bind=True
    )
    given["benchmark"] = {
        key: value for key, value in given["benchmark"].items() if key not in more.get("sequence", ())
    }
    given["benchmark"].update(mode=mode, use_nv_sa_benchmark=False, benchmark_ratio=0.8, dataset_file="<dataset_file>")
    given["hardware"]["num_ctx_servers"] = 1
    given["worker_config"]["ctx"]["tensor_parallel_size"] = 4
    given["worker_config"]["gen"].update(tensor_parallel_size=generating, pipeline_parallel_size=1, max_batch_size=8)
    text = yaml.safe_dump(given)
    said = plan(text=text)
    left = [
        (number, found[0]) for number, line in enumerate(text.splitlines(), 1) if (found := re.search(r"<\w+>", line))
    ]
    assert [(int(number), word) for number, word in re.findall(r":(\d+): .*placeholder (<\w+>)", said)] == left
    result = plan(text=re.sub(r"<(\w+)>", r"/\1", text))
    assert (result["nodes"], result["time_limit_s"], result["sbatch"].count("--gres=gpu:4")) == (nodes, 7200, 1)
    for role in ("ctx", "gen"):
        assert yaml.safe_load(result["files"][f"{role}_config.yaml"]) == yaml.safe_load(text)["worker_config"][role]


def test_our_file(plan):
    result = plan()
    assert (result["nodes"], result["time_limit_s"], len(result["idle_gpus"])) == (4, 43200, 6)
    workers = [(w["role"], w["gpus"], w["env"]["TLLM_PROFILE_START_STOP"]) for w in result["workers"]]
    assert workers == [("ctx", 2, "1-2"), ("ctx", 2, "1-2"), ("gen", 6, "3-4")]
    assert {"--time=12:00:00", "--gres=gpu:4", "--segment=4"} <= set(result["sbatch"])
    assert yaml.safe_load(result["files"]["gen_config.yaml"]) == yaml.safe_load(OURS)["worker_config"]["gen"]
    assert yaml.safe_load(result["files"]["server_config.yaml"])["context_servers"]["urls"] == [
        "<node0>:8000",
        "<node1>:8001",
    ]


def test_the_first_generation_has_keys_elsewhere(plan):
    lengths = "  input_length: 100\n  output_length: 20\n"
    assert plan(lengths, f"sequence:\n{lengths}") == plan()


def test_the_example_needs_only_a_model_and_the_sites_defaults(plan, node_paths):
    node_paths.CONFIGURATION.mkdir()
    (node_paths.CONFIGURATION / "bench.json").write_text(
        json.dumps({"image": "i", "account": "a", "mounts": ["/m:/m"]})
    )
    result = plan("<model_path>", "/m/x", text=(ROLES / "bench/files/bench-h100.yaml").read_text())
    assert (result["nodes"], result["idle_gpus"], result["warnings"]) == (2, [], [])
    assert "--account=a" in result["sbatch"]


@pytest.mark.parametrize(
    "change",
    [
        ('"4 8"', "[4, 8]"),
        ('"4 8"', "4,8"),
        ('"4 8"', '" 4 ,  8 "'),
        ("true", "True"),
        ("true", '"true"'),
        ('  extra_args: ""\n', ""),
        ('extra_args: ""', "extra_args:"),
        ("12:00:00", '"12:00:00"'),
        ("\n", "\r\n"),
        ("slurm:", "\ufeff---\nslurm:"),
        ("A=1", "{A: 1}"),
        ("multi_round: 2", 'multi_round: "2"'),
        ("worker_config:", "accuracy:\nworker_config:"),
    ],
)
def test_ordinary_spellings_give_the_same_plan(plan, change):
    assert plan(*change) == plan()


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 5400), ("90:30", 5430), ("1-2", 93600), ("1-0:30", 88200), ("UNLIMITED", None)]
)
def test_times(plan, text, seconds):
    assert plan("12:00:00", text)["time_limit_s"] == seconds


@pytest.mark.parametrize(
    ("given", "requests"),
    [
        ("--gres gpu:h100:4", ["--gres"]),
        ("--gpus-per-node=4", ["--gpus-per-node=4"]),
        ("--gres=nvme:1", ["--gres=nvme:1", "--gres=nvme:1,gpu:4"]),
        ("--comment='gpu --gres'", ["--gres=gpu:4"]),
    ],
)
def test_gpus_are_requested_once(plan, given, requests):
    assert [word for word in plan('""', given)["sbatch"] if word.startswith("--g")] == requests


PROBLEMS = {
    ":7: benchmark.multi_rounds is not a known key; did you mean benchmark.multi_round?": (
        "multi_round",
        "multi_rounds",
    ),
    ":12: hardwar is not a known key; did you mean hardware?": ("hardware", "hardwar"),
    ":26: worker_config.ctx.tensor_paralel_size is not": ("tensor_parallel", "tensor_paralel"),
    ":22: profiling.ctx_profile_range has the reversed range 2-1": ("1-2", "2-1"),
    ":23: profiling.gen_profile_range must be iterations": ("3-4", "3-4,"),
    "has 4-9, which overlaps": ("3-4", "3-4,4-9"),
    ":9: benchmark.concurrency_list has 8, at which gen_only would hang": ("e2e", "gen_only"),
    ":32: worker_config.gen.max_seq_len is 120, less than input_length plus": ("length: 20", "length: 21"),
    ":27: worker_config.ctx.max_seq_len is 100, less than": ("length: 100", "length: 101"),
    "no thousands separator": ('"4 8"', '"1,024"'),
    "benchmark.use_aiperf is not supported": ("streaming", "use_aiperf"),
    "slurm.script_file is not supported": ("partition", "script_file"),
    "asks for 2 GPUs a node": ('""', "--gres=gpu:2"),
    "cannot have --nodes": ('""', "-N2"),
    "cannot be split into words": ('""', "--comment=it's"),
    "must be NAME=value, which item 2 is not": ("A=1", "A=1 2"),
    "must be a whole number from 1": ("gpus_per_node: 4", "gpus_per_node: 0"),
    ":28: worker_config.ctx.hf_token looks like a token": ("cuda_graph_config: null", "hf_token: abcdefgh"),
    ":7: duplicate key mode; it is on line 6 too": ("multi_round", "mode"),
    "more than 20,000 values": ("slurm:", BOMB + "slurm:"),
    "nested more than 32": ("A=1", "[" * 100),
    "inside its own anchor": ("A=1", "&x [*x]"),
    "could not determine a constructor": ("A=1", "!!python/name:os.system"),
    "no tab in indentation": ("  partition", "\tpartition"),
    "larger than the limit of 1 MB": ("A=1", "x" * 2**20),
    "must hold one YAML mapping": (OURS, ""),
}


@pytest.mark.parametrize("message", PROBLEMS)
def test_problem(plan, message):
    assert message in plan(*PROBLEMS[message])


def test_all_problems_come_at_once(plan):
    said = plan("main", "<partition>", "1-2", "2-1", "length: 20", "length: 21", "streaming", "streeming")
    assert re.findall(r"yaml:(\d+):", said) == ["2", "8", "22", "32"]


def test_values_arrive_as_typed_and_tokens_stay_out(plan):
    result = plan("A=1", """A="a b" 'B=c d' C={"e":"f"} D=$(g h) HF_TOKEN=sesame MAX_TOKENS=many""")
    env = result["workers"][0]["env"]
    assert [env[name] for name in (*"ABCD", "HF_TOKEN", "MAX_TOKENS")] == [
        "a b",
        "c d",
        '{"e":"f"}',
        "$(g h)",
        "(hidden)",
        "many",
    ]
    assert "sesame" not in json.dumps(result)


def test_the_external_clients_lengths_are_kept(plan):
    command = steps(plan("streaming: true", "use_nv_sa_benchmark: yes\n  benchmark_ratio: 0.8"))["concurrency_4"][
        "command"
    ]
    middle, ratio = (float(command[command.index(f"--random-{name}") + 1]) for name in ("input-len", "range-ratio"))
    assert (round(middle * (1 - ratio)), round(middle * (1 + ratio))) == (80, 100)


def test_the_rarer_keys(plan, tmp_path):
    (tmp_path / "task.yaml").write_text("path: DATA\n")
    more = f"""\
  trtllm_repo: {tmp_path}
  build_wheel: true
  cuda_architectures: 90-real;100-real
router_config: {{type: kv_cache_aware}}
server_config_extra: {{max_retries: 3}}
accuracy:
  enable_accuracy_test: true
  executable: other_eval
  env_var: {{DATA: /data}}
  tasks:
    gpqa:
      model: local-chat-completions
      extra_kwargs: {{a: true, b: false, c: 5, custom_config: {tmp_path}/task.yaml}}
profiling:"""
    result = plan("profiling:", more, "streaming: true", "enable_benchmark: false")
    assert [step["name"] for step in result["setup"]] == ["container", "build", "install", "check"]
    assert result["setup"][1]["command"][-1] == "90-real;100-real"
    (client,) = result["rounds"][0]["clients"]
    assert client["command"][0] == "other_eval"
    assert client["command"][-3:] == ["--a", "--c=5", f"--include_path={tmp_path}/logs/lm_eval_configs/gpqa"]
    assert "base_url=http://<node2>:8333/v1/chat/completions" in client["command"][6]
    assert result["files"]["lm_eval_configs/gpqa/task.yaml"] == "path: /data\n"
    server = yaml.safe_load(result["files"]["server_config.yaml"])
    assert (server["max_retries"], server["generation_servers"]["router"]) == (3, {"type": "kv_cache_aware"})


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 8), st.integers(1, 9), st.integers(1, 3), st.booleans())
def test_no_gpu_is_given_twice_or_lost(plan, per_node, size, servers, compact):
    result = plan(
        *("gpus_per_node: 4", f"gpus_per_node: {per_node}\n  compact_packing: {compact}"),
        *("tensor_parallel_size: 2", f"tensor_parallel_size: {size}", "ctx_servers: 2", f"ctx_servers: {servers}"),
    )
    slots = [(slot["node"], slot["gpu"]) for worker in result["workers"] for slot in worker["placement"]]
    idle = [(slot["node"], slot["gpu"]) for slot in result["idle_gpus"]]
    assert sorted(slots + idle) == [(node, gpu) for node in range(result["nodes"]) for gpu in range(per_node)]
    apart = servers * -(-size // per_node) - (-3 * size // per_node)
    assert result["nodes"] == (-(-len(slots) // per_node) if compact else apart)


def test_a_directorys_files_get_a_log_directory_each(gpuops, tmp_path):
    for name in ("a.yaml", "b.yml", ".#a.yaml"):
        (tmp_path / name).write_text(OURS)
    _, result, _ = gpuops("bench", "plan", tmp_path, "--json", "--log-dir", tmp_path)
    assert [plan["log_dir"] for plan in result["plans"]] == [f"{tmp_path}-2", f"{tmp_path}-3"]
    assert "gen 0   6     node2 GPU 0-2, node3 GPU 0-2" in gpuops("bench", "plan", tmp_path)[1]


@pytest.mark.parametrize("value", ["HF_HOME=<cache>", "A=1 PATH=<repo>/bin:/usr/bin", "'B=2' C='<dir>'"])
def test_an_unfilled_variable_is_refused(plan, value):
    assert "worker_env_var still has the placeholder" in plan("A=1", json.dumps(value)).replace(": ", " ")


def test_a_ratio_of_zero_is_refused_only_where_it_is_used(plan):
    assert plan("  mode:", "  benchmark_ratio: 0.0\n  mode:")["nodes"] == plan()["nodes"]
    assert "must be above 0" in plan("  mode:", "  benchmark_ratio: 0.0\n  use_nv_sa_benchmark: true\n  mode:")


def test_a_build_of_ones_own_comes_first_on_the_paths(plan, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("SLURM_PROCID", "0")
    result = plan("A=1", "TRTLLM_PATH_PREPEND=/mine/bin TRTLLM_PYTHONPATH_PREPEND=/mine")
    env = task._environment(steps(result)["GEN_0"])
    assert (env["PATH"], env["PYTHONPATH"]) == ("/mine/bin:/usr/bin", "/mine")


def test_one_odd_byte_is_named_and_garbles_nothing(gpuops, tmp_path, node_paths):
    (tmp_path / "c.yaml").write_bytes("# café ✓\n".encode() + b"# \xe9\n" + OURS.encode())
    status, _, errors = gpuops("bench", "plan", tmp_path / "c.yaml")
    assert (status, "line 2: this is not UTF-8" in errors) == (2, True)
