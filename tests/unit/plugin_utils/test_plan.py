import pytest

from plugins.plugin_utils._planner._slurm._slurm_nodes import gpu_type
from support.planning import GROUPS, gpus, plan


@pytest.fixture(scope="module")
def full():
    return plan()


def test_no_variables_give_shares_in_proportion(full):
    assert full.files.nodes[0] == (
        "NodeName=gpu1 NodeAddr=10.0.0.2 CPUs=128 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=950000 "
        "Gres=gpu:h100:8"
    )
    assert full.files.partitions == ["PartitionName=main Nodes=gpu[1-2] DefCpuPerGPU=16 DefMemPerCPU=7421 Default=yes"]


def test_gres_lines_are_in_pci_order_with_whole_sockets(full):
    lines = full.files.gres_conf
    assert lines[0] == "NodeName=gpu[1-2] Name=gpu Type=h100 File=/dev/nvidia1 Flags=nvidia_gpu_env Cores=0-31"
    assert lines[7] == "NodeName=gpu[1-2] Name=gpu Type=h100 File=/dev/nvidia6 Flags=nvidia_gpu_env Cores=32-63"


def test_a_limited_run_gives_the_same_files(full):
    limited = plan(stored=full.records, reached=["head"])
    assert (limited.files, limited.host_table) == (full.files, full.host_table)
    assert limited.changed_records == {}


def test_a_head_can_be_set_up_before_any_node():
    alone = plan(reached=["head"])
    assert alone.files.nodes == []
    assert alone.warnings == ["gpu[1-2]: left out of the cluster until a run of site reaches it"]


def test_memory_drift_rewrites_nothing(full):
    assert plan(stored=full.records, facts={"gpu1": {"memory_mb": 999_100}}).changed_records == {}


def test_a_lost_gpu_is_reported_until_it_is_accepted(full):
    seven = {"gpu2": {"gpus": gpus()[:3] + gpus()[4:]}}
    kept = plan(stored=full.records, facts=seven)
    assert kept.files == full.files
    assert kept.warnings[0].startswith("gpu2: GPU 3 (0000:04:00.0) is missing")
    accepted = plan(stored=full.records, facts=seven, accept_hardware_loss="yes")
    assert accepted.files.nodes[1].endswith("Gres=gpu:h100:7")


def test_overrides_replace_remove_and_join():
    conf = plan(slurm_conf={"killwait": 5, "ReturnToService": None, "SlurmctldParameters": "idle_on_node_suspend"})
    lines = conf.files.slurm_conf
    assert "KillWait=5" in lines
    assert "SlurmctldParameters=idle_on_node_suspend,enable_configless" in lines
    assert not [line for line in lines if line.startswith("ReturnToService")]


def test_text_from_an_ini_file_means_the_same_as_yaml():
    groups = {**GROUPS, "big": ["gpu2"]}
    typed = plan(
        groups,
        memory_margin_percent=10,
        slurm_allow_job_loss=False,
        cgroup_conf={"ConstrainCores": False},
        slurm_partitions={"big": {"groups": ["big"], "MaxTime": "12:00:00"}},
    )
    text = plan(
        groups,
        memory_margin_percent="10",
        slurm_allow_job_loss="false",
        cgroup_conf="{ConstrainCores: false}",
        slurm_partitions="{big: {groups: [big], MaxTime: 12:00:00}}",
    )
    assert text.files == typed.files
    assert text.head.survey.settings.slurm_allow_job_loss is False


@pytest.mark.parametrize(("version", "written"), [("25.11.2", False), ("26.05.3", True)])
def test_settings_follow_the_release(version, written):
    result = plan(slurm_packages="slurm-smd", slurm_version=version)
    assert ("CgroupJobIdPaths=yes" in result.files.cgroup_conf) == written
    assert "slurm-smd-slurmctld" in result.head.survey.slurm.with_daemon("slurmctld")["packages"]


@pytest.mark.parametrize(
    ("model", "kind"),
    [("NVIDIA A100-SXM4-80GB", "a100"), ("Tesla T4", "t4"), ("NVIDIA L40S", "l40s"), ("NVIDIA GB200", "gb200")],
)
def test_gpu_types(model, kind):
    assert gpu_type(model) == kind
