"""gpuops bench report."""

import csv
import json

import pytest


def make_run(directory, points, model="/model", gpus=4):
    """In format 1. `points` has each concurrency's throughput in all and per user, and its failures."""
    workers = [{"role": "ctx", "gpus": gpus // 2}, {"role": "gen", "gpus": gpus // 2}]
    rounds = [{"clients": [{"concurrency": concurrency} for concurrency in points]}]
    plan = {"format": 1, "name": "same", "mode": "e2e", "model": model, "input_length": 8, "output_length": 4}
    directory.mkdir(parents=True)
    (directory / "plan.json").write_text(json.dumps({**plan, "metadata": {}, "workers": workers, "rounds": rounds}))
    for concurrency, (total, per_user, failed) in points.items():
        result = {
            "num_prompts": 10,
            "completed": 10 - failed,
            "output_throughput": total,
            "mean_tpot_ms": 1000 / per_user,
        }
        (directory / f"concurrency_{concurrency}").mkdir()
        (directory / f"concurrency_{concurrency}/result.json").write_text(json.dumps({**result, "median_ttft_ms": 7}))
    return directory


def test_the_frontier_leaves_out_what_is_beaten_or_failed(gpuops, tmp_path):
    make_run(tmp_path / "a/b", {1: (400, 50, 0), 8: (1600, 20, 0), 64: (9000, 40, 3)})
    make_run(tmp_path / "c", {2: (2400, 40, 0), 4: (2800, 10, 0)}, gpus=8)
    _, report, _ = gpuops("bench", "report", tmp_path, "--json")
    points = [point for run in report["runs"] for point in run["points"]]
    assert [point["output_tokens_per_s_per_gpu"] for point in points if point["on_frontier"]] == [100, 400, 300]
    assert (points[2]["failed"], points[0]["ttft_p50_ms"], points[0]["ttft_p99_ms"]) == (3, 7, None)
    assert len({run["label"] for run in report["runs"]}) == 2


def test_text_stays_text(gpuops, tmp_path):
    model = '=HYPERLINK("x"),<script>\x1b[2J'
    make_run(tmp_path / "run", {1: (400, 50, 0)}, model=model)
    _, table, _ = gpuops("bench", "report", tmp_path, "--html", tmp_path / "page.html")
    assert "\x1b" not in table
    assert "<script>" not in (tmp_path / "page.html").read_text()
    (row,) = csv.DictReader(gpuops("bench", "report", "--csv", tmp_path)[1].splitlines())
    assert (row["model"], row["output_tokens_per_s"]) == (f"'{model}", "400")


@pytest.mark.parametrize("content", ["", "[]", '{"completed": "x"}', '{"num_prompts": NaN, "completed": 1}'])
def test_a_broken_result_is_named_and_the_rest_is_shown(gpuops, tmp_path, content):
    run = make_run(tmp_path / "run", {1: (400, 50, 0), 2: (1, 1, 0)})
    (run / "concurrency_2/result.json").write_text(content)
    (found,) = gpuops("bench", "report", run, "--json")[1]["runs"]
    assert len(found["points"]) == 1
    assert found["missing"][0].startswith("concurrency 2: ")


def test_a_run_of_upstreams_scripts(gpuops, tmp_path):
    run = make_run(tmp_path / "1024-128/disagg", {16: (2000, 50, 0)})
    (run / "plan.json").unlink()
    (run / "server_config.yaml").write_text(
        "context_servers: {num_instances: 2}\ngeneration_servers: {num_instances: 1}"
    )
    (run / "ctx_config.yaml").write_text("tensor_parallel_size: 2")
    (run / "gen_config.yaml").write_text("tensor_parallel_size: 8\npipeline_parallel_size: 2")
    (found,) = gpuops("bench", "report", tmp_path, "--json")[1]["runs"]
    assert (found["input_length"], found["points"][0]["output_tokens_per_s_per_gpu"]) == (1024, 100)


def test_a_directory_without_runs_is_bad_input(gpuops, tmp_path):
    status, _, errors = gpuops("bench", "report", tmp_path)
    assert (status, "there is no benchmark run" in errors) == (2, True)
