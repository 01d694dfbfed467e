"""Single roles and modules on a Slurm that was set up by hand, from an inventory that has none of our groups."""

import importlib
import json
import os

import pytest
import yaml

from harness import by_hand
from harness.metrics import fetch
from harness.runs import role

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("in_sequence")]
LIBRARY = f"{os.environ.get('LAB_BUILT')}/libstandin-inspector-cuda13.so"
INTERVAL = "srun printenv NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # a3mega only says where the stand-ins of TCPXO are.
    with by_hand.running(tmp_path_factory.mktemp("alone"), "{}\n[a3mega]\n{}\n{}\n") as cluster:
        cluster.head.sh("rm -rf /home/nccl-inspector/*")
        cluster.await_idle("old1", "old2")
        yield cluster


def twice(cluster, **play):
    first = cluster.own_play(**play)
    assert first.changes
    assert cluster.own_play(**play).changes == {}
    return first


def hook_settings(node):
    return json.loads(node.sh("cat /etc/gpuops/hooks.json"))


def test_the_exporter_serves_the_counters_of_a_role_parameter(cluster, head, tmp_path):
    (counters := tmp_path / "counters.csv").write_text("DCGM_FI_DEV_FB_TOTAL, gauge, All memory\n")
    before = by_hand.theirs(cluster[name] for name in by_hand.HOSTS)
    roles = [role("dcgm_exporter", dcgm_exporter_counters=str(counters))]
    assert cluster.own_play("--check", roles=roles).changes.keys() == {"old1", "old2"}
    assert not cluster["old1"].exists("/opt/gpuops")
    assert twice(cluster, roles=roles).changes.keys() == {"old1", "old2"}
    for node in ("old1", "old2"):
        assert fetch(head, f"http://{node}:9400/metrics").count("\nDCGM_FI_DEV_FB_TOTAL{") == 8
    assert by_hand.theirs(cluster[name] for name in by_hand.HOSTS) == before
    cluster.own_play(roles=[role("dcgm_exporter")])
    assert "FB_TOTAL" not in fetch(head, "http://old1:9400/metrics")


def test_the_hooks_keep_a_job_off_a_sick_gpu(cluster):
    old1, bystander = cluster["old1"], cluster.hold("-w old2 --gres=gpu:1")
    differing = role("job_hooks", hooks_interval="{{ 20 if inventory_hostname == 'old2' else 30 }}")
    refusal = cluster.own_play(roles=[differing], succeeds=False)
    assert ("gpuops_hooks_interval is not the same" in refusal.said, refusal.changes) == (True, {})

    twice(cluster, roles=[role("job_hooks", hooks_interval=7, hooks_ecc_off=True)])
    assert (cluster.setting("HealthCheckInterval"), hook_settings(old1)["ecc_off"]) == ("7 sec", True)
    assert not cluster.head.exists("/etc/gpuops/hooks.json")
    assert bystander.release() == "COMPLETED"
    old1.fault("xid79", 3)
    try:
        assert cluster.srun("--gres=gpu:8 -w old2 hostname") == "old2"
        assert "started" not in cluster.head.run("srun -w old1 --gres=gpu:8 --immediate=5 echo started", "user1").stdout
        assert "gpuops" in cluster.node("old1")
    finally:
        old1.fault("clear")
    cluster.await_idle("old1")


def test_inspector_and_preconf_under_the_strategy_free(cluster, head):
    twice(
        cluster,
        strategy="free",
        roles=[role("nccl_inspector", nccl_inspector_libraries=[{"file": LIBRARY}], nccl_dump_days=3)],
    )
    include = {"name": "gpuops.slurm.nccl_inspector_preconf"}
    twice(cluster, strategy="free", tasks=[{"include_role": include, "vars": {"gpuops_nccl_dump_interval_us": 250000}}])
    assert json.loads(head.sh("cat /etc/gpuops/nccl.json"))["dump_days"] == 3
    job = cluster.sbatch("-N2 --ntasks-per-node=2 --gres=gpu:2 --nccl-inspector", f"{INTERVAL}; srun nccl-app")
    assert (job.wait(), job.output.split()[0]) == ("COMPLETED", "250000")
    assert json.loads(head.sh(f"gpuops nccl report {job.id} --json", "user1"))["conclusion"] == "none"


def test_tcpxo_keeps_the_settings_of_the_hooks_that_it_needs(cluster):
    for node in ("old1", "old2"):
        cluster[node].sh("/opt/standins/run a3mega fit")
    twice(cluster, roles=[role("tcpxo", tcpxo_environment={"NCCL_DEBUG": "WARN"})])
    assert cluster.srun("-N2 printenv NCCL_DEBUG").split() == ["WARN", "WARN"]
    assert (cluster.setting("HealthCheckInterval"), hook_settings(cluster["old1"])["ecc_off"]) == ("7 sec", True)


def examples(module):
    text = importlib.import_module(f"plugins.modules.{module}").EXAMPLES
    return yaml.safe_load(text.replace("/srv/libnccl-profiler-inspector.so", LIBRARY))


def test_the_roles_are_taken_out_again_and_leave_slurms_files_as_they_were(cluster, head):
    names = ("tcpxo", "nccl_inspector_preconf", "nccl_inspector", "job_hooks", "dcgm_exporter")
    twice(cluster, roles=[role(name, **{f"{name}_state": "absent"}) for name in names])
    assert head.sh("cat /etc/slurm/slurm.conf") == by_hand.SLURM_CONF
    assert cluster["old1"].sh("ls /etc/gpuops/{hooks,nccl,tcpxo}.json /etc/slurm/gpuops.conf", check=False) == ""
    assert cluster.srun("-N2 hostname").count("old") == 2


def test_each_module_does_what_its_examples_say(cluster, head):
    old1 = cluster["old1"]
    (serve, remove), (hooks,), (library,), (ask, every_job), (tcpxo,) = map(
        examples, ("dcgm_exporter", "job_hooks", "nccl_inspector", "nccl_inspector_preconf", "tcpxo")
    )
    twice(cluster, become=True, tasks=[serve])
    assert "DCGM_FI_DEV_GPU_TEMP" in fetch(head, "http://old1:9400/metrics")
    assert "10.0.0.5" in old1.sh("cat /etc/gpuops/metrics-allow").split()
    cluster.own_play(become=True, tasks=[remove])
    assert not old1.infra.service("dcgm-exporter").is_running

    twice(cluster, become=True, tasks=[library])
    assert old1.exists("/usr/local/lib/gpuops/nccl-inspector/libnccl-profiler-inspector.so")
    cluster.own_play(become=True, tasks=[ask])
    assert cluster.srun(f"--nccl-inspector {INTERVAL.partition(' ')[2]}") == "500000"
    twice(cluster, become=True, tasks=[every_job])
    assert cluster.srun(INTERVAL.partition(" ")[2]) == "1000000"

    twice(cluster, become=True, tasks=[hooks])
    assert (hook_settings(old1)["ecc_off"], "gpuops" in cluster.setting("HealthCheckProgram")) == (True, True)
    twice(cluster, become=True, tasks=[tcpxo])
    assert not old1.infra.service("gpuops-rxdm").is_running
    assert len(cluster.srun("-N2 printenv NCCL_FASTRAK_IFNAME").split()) == 2
