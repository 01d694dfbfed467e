"""The first run on bare machines, and the cluster that it leaves."""

import json
import os
import re

from harness.hooks import Hooks
from harness.hostlists import ask_slurm, name_lists
from harness.images import make_image
from harness.runs import recorded
from harness.waiting import until
from plugins.filter.hostlist import hostlist


def packages_and_files(run):
    # In check mode a library is not fetched, so its files cannot be named.
    kinds = re.compile(r"(install|write) (?!.*inspector)")
    return {host: {item for item in items if kinds.match(item)} for host, items in run.changes.items()}


def test_check_mode_lists_what_the_first_run_then_changes():
    runs = recorded(os.environ["LAB_RECORD"])
    position = max(index for index, run in enumerate(runs) if run.results[0]["check"])
    check, real = runs[position : position + 2]
    assert "install slurmd" in check.changes["a100.example.org"]
    listed, done = packages_and_files(check), packages_and_files(real)
    assert listed == done, {host: listed.get(host, set()) ^ done[host] for host in done}
    assert any("Gres=gpu:a100:2" in diff["after"] for result in check.results for diff in result["diff"])


def test_the_run_is_the_installed_tarballs_on_the_oldest_ansible(cluster):
    said = cluster.site("-vv", "--tags=munge", "--limit=door").said
    assert "[core 2.18." in said
    assert f"task path: {os.environ['LAB_CONTROLLER']}/ansible_collections/gpuops/slurm/roles/munge" in said


def test_every_json_file_is_json(cluster):
    for machine in cluster:
        found = machine.sh("find /etc/gpuops /var/lib/gpuops /etc/grafana -name '*.json' -size +0", check=False).split()
        assert found
        machine.sh(f"python3 -c 'import json, sys; [json.load(open(name)) for name in sys.argv[1:]]' {' '.join(found)}")


def test_verify_passes_on_unlike_nodes(cluster):
    assert cluster.head.sh("sinfo --version").endswith("22.05.8")
    assert cluster.play("verify").changes == {}


def test_a_login_node_submits_and_runs_nothing(door):
    assert door.sh("srun --gres=gpu:a100:2 hostname", "user1") == "ip-21"
    assert door.sh("sinfo -h -o %N") == "a100,control"


def test_a_one_gpu_job_gets_half_the_cores(cluster, a100):
    assert 1 <= int(cluster.srun("--gres=gpu:1 nproc")) <= int(a100.sh("nproc")) // 2


def test_the_oldest_slurm_reads_our_hostlists(head):
    names = name_lists(seed=2, count=100)
    assert ask_slurm(head, "hostnames", map(hostlist, names)) == names


def test_only_the_head_has_a_compiler(cluster):
    assert [machine.name for machine in cluster if machine.exists("/usr/bin/gcc")] == ["control.example.org"]


def test_mps_and_inspector_reach_a_job_from_the_login_node(door):
    options = "--gres=gpu:2 --comment=mps,ecc --nccl-inspector"
    result = door.run(f"srun {options} sh -c 'echo $SLURM_JOB_ID; cuda-app; nccl-app --children 2'", "user1")
    job_id, app = result.stdout.splitlines()
    assert json.loads(app)["compute_mode"] == [3, 3]
    assert "--comment=ecc is ignored" in result.stderr
    assert json.loads(door.sh(f"gpuops nccl report {job_id} --json", "user1"))["processes"] == 2


def test_a_sick_gpu_stops_a_job_and_the_node_comes_back(cluster, a100, door):
    hooks = Hooks(cluster, [a100.name])
    hooks.pause()  # so that the prolog finds the fault
    a100.fault("xid79", 1)
    job = cluster.sbatch("-N2 --no-requeue", "touch started")
    assert (job.wait(), door.exists("/home/user1/started")) == ("CANCELLED", False)
    assert "Could not launch job" not in a100.sh("cat /var/log/slurm/slurmd.log")
    assert "gpuops: GPU 1 (0000:2a:00.0) Xid 79" in cluster.node("a100")
    cluster.end_all_jobs()
    a100.fault("clear")
    a100.sh("/opt/gpuops/current/bin/hook")
    hooks.unpause()
    a100.watch_again()
    cluster.await_idle("a100")


def test_a_job_that_a_fault_ends_is_moved_and_the_gpu_is_reset(cluster, a100):
    job = cluster.sbatch("-w a100 --gres=gpu:1", '[ "$SLURM_RESTART_COUNT" ] || cuda-app 60').says("pid")
    a100.fault("xid119", 0)
    until(lambda: job.state == "PENDING", what=job.__repr__)  # for Slurm's own delay of two minutes
    assert (job["Restarts"], job.output.count("hardware fault on a100")) == ("1", 1)
    cluster.end_all_jobs()
    assert cluster.srun("-w a100 --gres=gpu:2 nvidia-smi -L").count("GPU-") == 2


def test_the_login_node_accepts_a_container_image(a100, door):
    image = make_image(a100)
    assert door.sh(f"srun -w a100 --mpi=pmix --container-image={image} sh -c 'echo $FROM_IMAGE'", "user1") == "yes"
