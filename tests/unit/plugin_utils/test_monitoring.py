import csv
import json
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._components._monitoring import dcgm_exporter
from plugins.module_utils._shared.errors import Failure
from plugins.plugin_utils._model._settings import Settings
from plugins.plugin_utils._software import _counters, _nvidia, _receivers
from support.planning import GROUPS, plan

CLEAN = "# mine\nDCGM_FI_DEV_FAN_SPEED, gauge, Fan (é)\nDCGM_FI_PROF_SM_ACTIVE, gauge,\n"


def rows(path, exporter="4", name="counters.csv"):
    return list(csv.reader(_counters.files(str(path), exporter).contents[name].splitlines()[1:]))


def saved(tmp_path, content, name="site.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n  \n\t"),
        "  " + CLEAN.strip() + "\n,,\n",
        CLEAN.replace(",", ";"),
        CLEAN.replace(", ", "\t").replace(",", "\t"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("Fan (é)", '"Fan (é)"').replace("gauge", '"Gauge"'),
    ],
)
def test_a_counters_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    clean = rows(saved(tmp_path, CLEAN, "clean.csv"))
    assert clean[-2:] == [["DCGM_FI_DEV_FAN_SPEED", "gauge", "Fan (é)"], ["DCGM_FI_PROF_SM_ACTIVE", "gauge", ""]]
    assert rows(saved(tmp_path, content)) == clean


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 2)])
def test_another_encoding_is_refused_and_not_guessed(tmp_path, encoding, line):
    with pytest.raises(Failure, match=f"line {line}: this is not UTF-8"):
        rows(saved(tmp_path, CLEAN.encode(encoding)))


def test_the_exporters_first_names_work_and_a_field_of_ours_counts_once(tmp_path):
    text = "dcgm_sm_clock, gauge, a\ndcgm_fi_prof_dram_active, gauge, b\ndcgm_enc_utilization, gauge, c\n"
    ours, path = rows(saved(tmp_path, "", "none.csv")), saved(tmp_path, text + "dcgm_fi_prof_sm_active, gauge, d")
    assert [row[0] for row in rows(path)[len(ours) :]] == ["dcgm_enc_utilization", "dcgm_fi_prof_sm_active"]
    assert rows(path, name="counters-without-profiling.csv")[-1][0] == "dcgm_enc_utilization"


def test_a_comma_stays_in_the_help_and_profiling_has_a_file_without_it(tmp_path):
    path = saved(tmp_path, CLEAN + "DCGM_FI_DEV_FB_TOTAL, gauge, all, in MiB\n")
    assert rows(path)[-1][2] == "all, in MiB"
    assert rows(path, name="counters-without-profiling.csv") == [row for row in rows(path) if "_PROF_" not in row[0]]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("GPU_TEMP, gauge, x", "line 4: a row is"),
        ("DCGM_FI_DEV_FB_TOTAL", "line 4: the type must be"),
        ("DCGM_FI_DEV_FB_TOTAL, guage, x", "line 4: the type must be"),
        ("DCGM_FI_DRIVER_VERSION, gauge, x", "line 4: DCGM_FI_DRIVER_VERSION is no number"),
        ("\n".join(f"DCGM_FI_{n},gauge," for n in range(200)), r"line \d+: with ours, these are more than the 128"),
        ("#" * (1 << 20), "larger than the limit"),
    ],
    ids=range(6),
)
def test_a_bad_counter_is_refused_by_its_line_before_any_change(tmp_path, line, complaint):
    with pytest.raises(Failure, match=complaint):
        plan(dcgm_exporter_counters=str(saved(tmp_path, CLEAN + line)))


@pytest.mark.parametrize(("exporter", "name"), [("3.3.9-3.6.1", "CLOCK_THROTTLE"), ("4.4.2-4.7.1", "CLOCKS_EVENT")])
def test_the_clock_events_go_by_the_one_name_that_the_exporter_knows(tmp_path, exporter, name):
    found = rows(saved(tmp_path, "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS, counter, x"), exporter)
    assert [row[:2] for row in found if "REASONS" in row[0]] == [[f"DCGM_FI_DEV_{name}_REASONS", "gauge"]]


def test_a_file_in_the_layout_of_nvidias_own_can_be_added(tmp_path):
    """It has comments, aligned columns, labels, and fields that we have too."""
    text = """# FIELD, type, help

# Clocks
DCGM_FI_DEV_SM_CLOCK,  gauge, The clock of the SMs (in MHz).
DCGM_FI_DEV_ENC_UTIL,      gauge, How busy the encoder is (in %).
DCGM_FI_DEV_DEC_UTIL ,     gauge, How busy the decoder is (in %).
# DCGM_FI_DEV_POWER_VIOLATION, counter, Switched off.
DCGM_FI_DRIVER_VERSION,        label, The driver
DCGM_FI_PROF_PIPE_TENSOR_ACTIVE, gauge, Tensor cores, as a ratio.
"""
    fields = [row[0] for row in rows(saved(tmp_path, text))]
    assert "DCGM_FI_DEV_ENC_UTIL" in fields
    assert len(fields) == len(set(fields))


@pytest.mark.parametrize(
    ("dcgm", "exporter"), [("3.3.9", "3.3.9-3.6.1"), ("4.2.3-2", "4.2.3-4.2.0"), ("4.4.10", "4.5.1-4.8.0")]
)
def test_the_exporter_suits_the_hosts_dcgm(dcgm, exporter):
    assert _nvidia.exporter_for(dcgm) == exporter


def test_ready_means_every_gpu_and_only_numbers():
    scrape = 'DCGM_FI_A{gpu="0",UUID="a"} 1\nDCGM_FI_B{gpu="0",UUID="a",x="} y"} 2.5\n'
    assert (dcgm_exporter.flaw(scrape, 1), dcgm_exporter.flaw(scrape, 2)) == ("", "/metrics lists 1 of 2 GPUs")
    with pytest.raises(Failure, match="DCGM_FI_C is no number"):
        dcgm_exporter.flaw(scrape + 'DCGM_FI_C{UUID="a"} 580.82.07\n', 1)


def targets(planned, exporter):
    return [group["labels"]["node"] for group in json.loads(planned.targets[f"targets/{exporter}.json"])]


def test_targets_follow_the_inventory_whatever_the_limit():
    groups = {**GROUPS, "monitoring": ["watch"]}
    no_slurm = {"watch": {"slurm_candidate": None}}
    full = plan(groups, facts=no_slurm)
    assert (targets(full, "node"), targets(full, "dcgm")) == (["gpu1", "gpu2", "head", "watch"], ["gpu1", "gpu2"])
    assert (full.monitoring.url, "watch" in full.node_names) == ("http://10.0.0.4:9090", False)
    limited = plan(groups, stored=full.records, reached=["head", "gpu1"])
    assert (limited.monitoring.url, limited.targets, limited.addresses) == (
        full.monitoring.url,
        full.targets,
        full.addresses,
    )
    assert plan(groups, reached=["head", "gpu1"]).monitoring.host is None
    assert targets(plan(host_variables={"gpu2": {"gpuops_dcgm_exporter_state": "absent"}}), "dcgm") == ["gpu1"]


def test_a_receiver_gets_only_its_severities():
    base = (Path(__file__).parents[3] / "roles/alertmanager/files/alertmanager.yml").read_text()
    settings = {
        "alertmanager_receivers": [{"name": "pager", "severities": ["page"]}, {"name": "chat"}],
        "alertmanager_config": {"route": {"repeat_interval": "1h"}},
    }
    route = yaml.safe_load(_receivers.added_to(base, Settings(settings)))["route"]
    assert [child["matchers"] for child in route["routes"]] == [['severity=~"page"'], ['severity=~"page|warn"']]
    assert route["repeat_interval"] == "1h"


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"alertmanager_receivers": [{"name": "a", "severities": ["critical"]}]}, "some of page, warn, info"),
        ({"firewall_allow": ["10.0.0.1; flush ruleset"]}, "gpuops_firewall_allow"),
        ({"prometheus_url": "prometheus:9090"}, "gpuops_prometheus_url"),
        ({"dcgm_state": "absent"}, "dcgm_exporter needs dcgm"),
        ({"groups": {**GROUPS, "monitoring": ["a", "b"]}}, "monitoring holds"),
    ],
)
def test_what_cannot_work_is_refused(variables, complaint):
    with pytest.raises(Failure, match=complaint):
        plan(**variables)
