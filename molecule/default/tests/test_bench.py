"""gpuops bench under real Slurm, with stand-ins for TensorRT-LLM."""

import csv
import json
import re
import shlex

import pytest
import yaml

from harness.jobs import Job
from harness.waiting import until

ODD = 'it\'s "50%" $(touch pwned) x'
MODEL = f"/home/user1/model {ODD}"
TOKEN = "not-a-real-token"
LEFTOVERS = "pgrep -u user1 -a | grep -v -e systemd -e sd-pam"


def configuration(**sections):
    base = {
        "slurm": {"job_time": "00:10:00"},
        "benchmark": {"mode": "e2e", "multi_round": 2, "concurrency_list": 2, "input_length": 64, "output_length": 8},
        "hardware": {"gpus_per_node": 2, "num_ctx_servers": 1, "num_gen_servers": 1},
        "environment": {"model_path": MODEL, "work_dir": "bench"},
        "worker_config": {"ctx": {"cuda_graph_config": None}, "gen": {"tensor_parallel_size": 2, "max_batch_size": 4}},
    }
    return {name: {**base.get(name, {}), **sections.get(name, {})} for name in {**base, **sections}}


@pytest.fixture
def submit(head):
    head.sh(f"rm -rf bench; mkdir -p bench {shlex.quote(MODEL)}; echo {{}} >bench/prompts; touch bench/a.whl", "user1")

    def run(*options, **sections):
        head.write("bench/config.yaml", yaml.safe_dump(configuration(**sections)), user="user1")
        result = head.run(f"gpuops bench submit --json bench/config.yaml {' '.join(options)}", "user1")
        plan = json.loads(result.stdout)
        return result, plan, shlex.quote(plan.get("log_dir", ""))

    return run


def worker_saw(head, logs, name):
    lines = re.findall(r"^0: saw (\w+)=(.*)", head.sh(f"cat {logs}/3_output_{name}.log", "user1"), re.MULTILINE)
    return {name: json.loads(value) for name, value in lines if len(value) < 900}


def test_a_profiled_run_completes_and_its_report_names_a_late_gpu(head, gpu02, submit):
    gpu02.fault("throttle", 1)
    try:
        result, plan, logs = submit(
            "--wait",
            slurm={"numa_bind": True, "extra_args": "--comment 'two words'"},
            benchmark={"concurrency_list": "1, 4", "dataset_file": "/home/user1/bench/prompts"},
            environment={
                "work_dir": f"bench/{ODD}",
                "trtllm_wheel_path": "/home/user1/bench/a.whl",
                "worker_env_var": f"TLLM_LOG_LEVEL=INFO HF_TOKEN={TOKEN} ROLE=both",
                "gen_worker_env_var": {"ROLE": ODD},
            },
            profiling={"nsys_on": True, "ctx_profile_range": "1-2", "gen_profile_range": "3-4", "nccl_inspector": True},
            accuracy={"enable_accuracy_test": True, "tasks": "gsm8k"},
        )
    finally:
        gpu02.fault("clear")
    assert (result.rc, Job(head, plan["job"], "user1").state) == (0, "COMPLETED"), result.stderr
    assert all(key in result.stderr for key in ("set_segment is left out", "numa_bind is meant", "nodes have 8"))

    ctx, gen = worker_saw(head, logs, "CTX_0"), worker_saw(head, logs, "GEN_0")
    assert (ctx["model"], ctx["options"]) == (MODEL, "cuda_graph_config: null\n")
    names = ("ROLE", "TLLM_LOG_LEVEL", "HF_TOKEN", "UCX_TLS", "STANDIN_MEMORY_NODES", "STANDIN_INSTALLED")
    assert [gen.get(name) for name in names] == [ODD, "INFO", "(hidden)", None, "0,1", "/home/user1/bench/a.whl"]
    assert ctx["ROLE"] == "both"
    assert head.sh(f"cat {logs}/*.nsys-rep", "user1").splitlines() == ["whole 1-2", "whole 3-4", "whole 3-4"]
    assert head.sh(f"grep -rl {TOKEN} {logs}; find . -name pwned", "user1", check=False) == ""

    (run,) = json.loads(head.sh("gpuops bench report bench --json --csv bench/r.csv --html bench/r.html", "user1"))[
        "runs"
    ]
    assert [(point["concurrency"], point["requests"], point["failed"]) for point in run["points"]] == [
        (1, 2, 0),
        (4, 8, 0),
    ]
    assert run["points"][0]["output_tokens_per_s_per_gpu"] == run["points"][0]["output_tokens_per_s"] / 3
    assert [late["host"] for late in run["nccl"]["GEN_0"]["stragglers"]] == ["gpu02"]
    assert run["accuracy"] == {"gsm8k exact_match,none": 1}
    assert [row["model"] for row in csv.DictReader(head.sh("cat bench/r.csv", "user1").splitlines())] == [MODEL] * 2


def test_packed_workers_load_anew_for_each_concurrency_and_failed_requests_fail_the_job(head, submit):
    result, plan, logs = submit(
        "--wait",
        benchmark={"mode": "gen_only", "concurrency_list": [4, 2]},
        hardware={"compact_packing": True},
        environment={"server_env_var": "STANDIN_FAIL_EVERY=5", "worker_env_var": "STANDIN_LOAD_SECONDS=0"},
    )
    assert (result.rc, plan["state"]) == (1, "FAILED")
    assert "FAILED: 1 of 8 requests failed in concurrency_4" in result.stderr
    queues = [worker_saw(head, logs, f"GEN_0_c{size}")["TLLM_BENCHMARK_REQ_QUEUES_SIZE"] for size in (2, 4)]
    assert queues == ["2", "4"]
    ranks = head.sh(f"grep -ho 'rank . on .*' {logs}/3_output_*_c2.log | sort", "user1").splitlines()
    assert ranks == ["rank 0 on gpu01 sees GPUs 0", "rank 0 on gpu01 sees GPUs 1", "rank 1 on gpu02 sees GPUs 0"]


@pytest.mark.parametrize(
    "victim", ["^/usr/bin/python3 .*trtllm-llmapi-launch", "^/usr/bin/python3 .*trtllm-serve /home"]
)
def test_a_killed_worker_fails_the_job_with_the_end_of_its_log(head, gpu01, submit, victim):
    endless = {"mode": "gen_only_no_context", "multi_round": 100_000}
    _, plan, logs = submit("--log-dir=bench", slurm={"extra_args": "-w gpu01"}, benchmark=endless)
    assert plan["log_dir"] == "/home/user1/bench-2"
    try:
        until(lambda: head.run(f"grep -q concurrency_2 {logs}/slurm-*.out").rc == 0)
        gpu01.sh(f"kill -KILL $(pgrep -u user1 -f '{victim}' | tail -n 1)")
        assert Job(head, plan["job"], "user1").wait(30) == "FAILED"
        said = head.sh(f"cat {logs}/slurm-*.out")
    finally:
        head.sh(f"rm -r {logs}")
    assert "FAILED: GEN_0 died. The end of" in said
    assert "0: saw " in said


def test_scancel_leaves_no_process(head, gpu01, gpu02, submit):
    _, plan, logs = submit(environment={"worker_env_var": "STANDIN_LOAD_SECONDS=999"}, profiling={"nsys_on": True})
    until(lambda: head.run(f"grep -q saw {logs}/3_output_GEN_0.log && grep -q saw {logs}/3_output_CTX_0.log").rc == 0)
    head.sh(f"scancel {plan['job']}")
    assert Job(head, plan["job"], "user1").wait() == "CANCELLED"
    assert gpu01.sh(LEFTOVERS, check=False) == gpu02.sh(LEFTOVERS, check=False) == ""
    assert "CANCELLED the job was cancelled" in head.sh("gpuops bench report bench", "user1")


def test_what_the_partition_cannot_hold_is_refused_before_the_queue(head, submit):
    result, plan, _ = submit(hardware={"num_gen_servers": 2})
    assert result.rc == 2
    assert "has 2 nodes with 2 GPUs, and the plan needs 3" in plan["problems"][0]
    assert "--no-such" in submit(slurm={"extra_args": "--no-such"})[1]["problems"][0]
    assert head.sh("squeue --noheader; ls bench", "user1").split() == ["a.whl", "config.yaml", "prompts"]
