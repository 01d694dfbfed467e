"""Jobs in containers, and services in containers."""

import json

import pytest

from harness import runs
from harness.images import make_image
from harness.waiting import until

PYXIS_CONF = "/usr/local/lib/gpuops/spank_pyxis.conf"
INSIDE = """
env
test -e /usr/bin/python3 || test -e /usr/bin/srun || echo ROOT=bare
test -S $CUDA_MPS_PIPE_DIRECTORY/control && echo MPS=reachable
test -s $NCCL_PROFILER_PLUGIN && echo LIBRARY=there
echo dump >$NCCL_INSPECTOR_DUMP_DIR/written
"""


def test_mps_and_inspector_reach_into_a_container(cluster, head):
    options = f"--container-image={make_image(head)} --mpi=pmix --gres=gpu:1 --comment=mps --nccl-inspector"
    seen = dict(line.split("=", 1) for line in cluster.srun(f"{options} sh -c '{INSIDE}'").splitlines() if "=" in line)
    assert [seen.get(name) for name in ("FROM_IMAGE", "ROOT", "MPS", "LIBRARY")] == [
        "yes",
        "bare",
        "reachable",
        "there",
    ]
    assert "PMIX_RANK" in seen
    assert head.sh(f"cat {seen['NCCL_INSPECTOR_DUMP_DIR']}/written", "user1") == "dump"


def test_a_user_can_import_an_image_from_a_registry(cluster, head):
    assert cluster.srun(f"--container-image=registry#{make_image(head)} sh -c 'echo $FROM_IMAGE'") == "yes"


def test_a_node_that_has_lost_pyxis_starts_no_container_job_on_the_host(cluster, head, gpu01, hooks):
    gpu01.sh(f"mv {PYXIS_CONF} /run")
    try:
        job = cluster.sbatch(f"-w gpu01 --no-requeue --container-image={make_image(head)}", "echo ran")
        assert (job.wait(), job.output) == ("CANCELLED", "")
        assert "gpuops: pyxis is missing" in cluster.node("gpu01")
        assert f"Could not launch job {job.id}" not in gpu01.sh("cat /var/log/slurm/slurmd.log")
    finally:
        gpu01.sh(f"mv /run/spank_pyxis.conf {PYXIS_CONF}")


def test_a_job_whose_container_fails_to_start_does_not_run_on_the_host(cluster, head):
    result = head.run("srun --container-image=/misspelt echo ran", "user1")
    assert (result.rc != 0, result.stdout) == (True, "")
    assert "required plugin spank_pyxis.so" in result.stderr
    assert cluster.srun("-N2 echo ran") == "ran\nran"


def test_a_head_without_pyxis_still_starts_and_submits_ordinary_jobs(cluster, head):
    head.sh(f"mv {PYXIS_CONF} /run; systemctl restart slurmctld")
    try:
        assert cluster.srun("echo ran") == "ran"
        assert "spank_pyxis.conf: No such file" not in head.sh("cat /var/log/slurm/slurmctld.log")
        assert "unrecognized option" in head.run("srun --container-image=/any true", "user1").stderr
    finally:
        head.sh(f"mv /run/spank_pyxis.conf {PYXIS_CONF}")


def test_a_users_containers_go_with_their_last_job_and_the_cache_stays(cluster, head, gpu01):
    first, second = (cluster.hold("-w gpu01", f"srun --container-image={make_image(head)} env") for _ in range(2))
    assert gpu01.run("ls /var/lib/enroot/2001/data", "user2").rc != 0
    first.release()
    assert len(gpu01.sh("ls /var/lib/enroot/2001/data").split()) == 2
    second.release()
    assert gpu01.sh("cd /var/lib/enroot; find 2001 trash -mindepth 1").split() == ["2001/cache", "2001/cache/used"]


@pytest.mark.long
def test_a_pyxis_for_another_slurm_is_not_installed(cluster, head):
    stale = [{"url": "http://127.0.0.1:8077/files/nvslurm-plugin-pyxis_0.24.0-22.05.deb", "sha256": "0" * 64}]
    assert "has the SHA-256" in cluster.refused("--tags=pyxis", "--limit=head", pyxis_packages=stale).said
    stale[0]["sha256"] = head.sh(
        "sha256sum /opt/standins-built/repository/files/nvslurm-plugin-pyxis_*22.05.deb"
    ).split()[0]
    run = cluster.refused("--tags=pyxis", "--limit=head", pyxis_packages=stale)
    assert "built for Slurm 22.05, and the host has 24.11" in run.said
    assert run.changes == {}
    assert "FROM_IMAGE" in cluster.srun(f"--container-image={make_image(head)} env")


def test_a_service_that_is_stopped_while_it_starts_leaves_no_container(gpu02):
    """As when a GPU is reset straight after a boot. podman loses a SIGTERM for a moment, which this prolongs."""
    slow = '#!/bin/sh\n[ "$1" != run ] || { trap "" TERM; touch /run/starting; sleep 2; }\nexec /usr/bin/podman "$@"\n'
    gpu02.write("/usr/local/bin/podman", slow, "755")
    try:
        gpu02.sh("systemctl restart dcgm-exporter; until rm /run/starting; do sleep 0.1; done")
        gpu02.sh("systemctl stop dcgm-exporter")
        assert gpu02.sh("podman ps --quiet") == ""
    finally:
        gpu02.sh("rm /usr/local/bin/podman; systemctl start dcgm-exporter")


@pytest.mark.long
def test_a_service_runs_as_a_unit_and_a_broken_change_is_taken_back(cluster, gpu01, tmp_path):
    gpu01.sh(f"tar -C {make_image(gpu01)} -c . | podman import - localhost/standin:1; mkdir -p /run/service")
    text = "a 'b' \"c\" $HOME 100% é"

    def converge(*command, state="present"):
        settings = {"name": "example", "image": "localhost/standin:1", "gpus": True, "state": state}
        settings.update(
            options=["--volume=/run/service:/out", f"--env=TEXT={text}", "--stop-timeout=0"], command=command
        )
        role = {"role": "gpuops.slurm.container_service", **{f"container_service_{k}": v for k, v in settings.items()}}
        play = [{"hosts": "gpu01", "become": True, "gather_facts": False, "roles": [role]}]
        (tmp_path / "service.yml").write_text(json.dumps(play))
        return runs.play(runs.command(cluster.inventories, tmp_path / "service.yml", [], {}))

    good = ("/usr/bin/sh", "-c", 'echo "$TEXT $NVIDIA_VISIBLE_DEVICES" >/out/seen; /usr/bin/sleep 999')
    first = converge(*good)
    assert first.status == 0, first.output
    assert until(lambda: gpu01.sh("cat /run/service/seen", check=False)) == f"{text} void"
    assert converge(*good).changes == {}
    assert "The earlier example.service runs again" in converge("/absent").said
    until(lambda: "example" in gpu01.sh("podman ps"))
    converge(state="absent")
    assert gpu01.sh("podman ps --all --format={{.Names}}") == "dcgm-exporter"
