import re
from pathlib import Path

import yaml

from dashboards import boards
from gpuops.health import xids
from gpuops.jobs import prometheus

RULES = Path(__file__).parents[2] / "roles/prometheus/files"


def rules(name):
    return [rule for group in yaml.safe_load((RULES / name).read_text())["groups"] for rule in group["rules"]]


def test_alerts_dashboards_and_reports_read_only_what_is_recorded():
    recorded = {rule["record"] for rule in rules("recording.yml")}
    read = [rule["expr"] for rule in rules("alerts.yml")] + list(boards.render().values())
    read += [f"gpuops:{series}" for _, series in (*prometheus.OF_GPUS.values(), *prometheus.OF_NODES.values())]
    assert set(re.findall(r"gpuops:[\w:]+", " ".join(read))) <= recorded
    assert not re.search(r"DCGM_|gpuops_|(?<!:)\bnode_(?!fail)", " ".join(read))


def test_every_alert_says_what_to_do():
    assert all(len(rule["annotations"]["action"]) > 20 for rule in rules("alerts.yml"))


def test_the_rules_class_xids_as_the_hooks_do():
    expression = next(rule["expr"] for rule in rules("recording.yml") if rule["record"] == "gpuops:gpu_xid:count")
    classes = re.findall(r'"class", "(\w+)", "xid", "(.*)"', expression)
    for code in range(200):
        assert [name for name, pattern in classes if re.fullmatch(pattern, str(code))][-1] == xids.meaning(code)[0]
