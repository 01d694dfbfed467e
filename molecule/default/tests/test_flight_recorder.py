"""Every job's Flight Recorder dumps have a place, can be asked for, and never cost the job anything."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from harness.images import make_image
from harness.waiting import until
from lab.layout import HOME_VOLUME
from lab.podman import podman

ROOT = "/home/nccl-inspector"
NEWER_DUMP, DUMP, PIPE = "TORCH_FR_DUMP_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_PIPE_FILE"
TRAIN = "torchrun --nproc-per-node=2 train.py"
END = "stop-$SLURM_JOB_ID"
LEASE = """
import fcntl, signal, time
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(file := open("/run/silent.sh", "r+"), fcntl.F_SETLEASE, fcntl.F_WRLCK)
time.sleep(99)
"""
WAIT = """
import os
try: print(os.wait())
except ChildProcessError: print("no child")
"""
SWEEP = """
import subprocess, sys
subprocess.run(["printenv"])
runs = [subprocess.Popen(["torchrun", "--nproc-per-node=2", "train.py", sys.argv[1]]) for _ in range(2)]
sys.exit(any([run.wait() for run in runs]))
"""


def variables(output):
    return dict(line.split("=", 1) for line in output.splitlines() if line.startswith("TORCH_"))


def training(cluster, options, script, ranks):
    job = cluster.sbatch(options, script)
    until(lambda: job.output.count(" is pid ") == ranks, what=job.__repr__)
    return job


def finish(head, job):
    head.sh(f"touch stop-{job.id}", "user1")
    return job.wait()


def test_a_job_that_planned_nothing_gets_its_late_rank_named_while_it_runs(cluster, head, gpu02):
    job = training(cluster, "-N2 --gres=gpu:2", f"srun {TRAIN} --late 3 {END}", 4)
    assert head.run(f"gpuops nccl report {job.id}", "user2").rc == 2
    assert head.sh(f"find {ROOT}/{job.id} -type f") == "", "another user made the job write dumps"
    for user in ("user1", "root"):
        report = json.loads(head.sh(f"gpuops nccl report {job.id} --json", user))
        (late,) = report["stragglers"]
        assert (late["rank"], late["host"], late["gpu"], late["side"]) == (3, "gpu02", 1, "host")
        assert (report["flight_recorder_dumps"], late["late_ms"]) == (4, pytest.approx(180, rel=0.2))
    assert f"rank 3 is pid {late['pid']}" in job.output
    assert re.search(r"gpu02 GPU 1 .*showed no throttling", report["verdict"][0])
    assert finish(head, job) == "COMPLETED"
    assert gpu02.sh("ls /dev/shm | grep gpuops-", check=False) == ""
    assert head.sh(f"gpuops nccl report {job.id}", "user1").startswith(f"pid {late['pid']} on gpu02 (rank 3, GPU 1)")
    assert head.run(f"ls {ROOT}/{job.id}", "user2").rc != 0


@pytest.mark.long
def test_the_report_says_how_the_late_ranks_gpu_fared_in_those_minutes(cluster, head, gpu02, hooks):
    gpu02.fault("throttle", 1)
    job = training(cluster, "-w gpu02 --gres=gpu:2", f"srun {TRAIN} --late 1 {END}", 2)

    def measured():
        (late,) = json.loads(head.sh(f"gpuops nccl report {job.id} --json", "user1"))["stragglers"]
        return late["gpu_state"].startswith("In those minutes") and late

    late = until(measured, 120)
    assert late["gpu_state"].startswith("In those minutes gpu02 GPU 1 was thermally throttled")
    assert (late["throttled"]["thermal"] > 0.5, late["clock_hertz"] > 0) == (True, True)
    assert finish(head, job) == "COMPLETED"


@pytest.mark.parametrize("start", ["", "srun"], ids=["in the batch script", "in a step"])
def test_launchers_side_by_side_share_no_pipe_and_the_report_says_so(cluster, head, start):
    """PyTorch ends a program whose pipe another one makes at the same moment."""
    sweep = f"printenv {DUMP} {PIPE}; for n in 1 2; do {TRAIN} {END} & done; wait"
    head.write("/home/user1/slurm-sweep.sh", sweep)
    job = training(cluster, "--gres=gpu:2", f"{start} bash slurm-sweep.sh", 4)
    said = head.run(f"gpuops nccl report {job.id}", "user1").stderr
    assert finish(head, job) == "COMPLETED"
    assert (ROOT in job.output, "/dev/shm" in job.output, "Start each with its own srun" in said) == (True, False, True)


@pytest.mark.parametrize("command", ["bash", "xargs timeout 9", "sh -c 'env; $REPO/run.sh || true'"])
def test_a_command_that_may_run_anything_gets_no_pipe(head, command):
    assert set(variables(head.sh(f"echo env | srun {command}", "user1"))) == {DUMP}


def test_a_script_is_found_in_the_users_home(head):
    head.write("/home/user1/slurm-settings.sh", "export A=1\n")
    assert set(variables(head.sh("srun sh -c '. $HOME/slurm-settings.sh; env'", "user1"))) == {DUMP, PIPE}


def test_programs_side_by_side_can_be_asked_through_pipes_of_their_own(cluster, head):
    sweep = f"for n in 1 2; do {PIPE}=/tmp/job$SLURM_JOB_ID-$n {TRAIN} {END} & done; wait"
    job = training(cluster, "--gres=gpu:2", sweep, 4)
    report = json.loads(head.sh(f"gpuops nccl report {job.id} --json", "user1"))
    assert (report["flight_recorder_dumps"], report["conclusion"] != "straggler") == (4, True)
    assert finish(head, job) == "COMPLETED"


def test_programs_side_by_side_can_be_asked_if_each_is_a_step(cluster, head):
    step = f"srun --overlap {TRAIN} {END}"
    job = training(cluster, "--gres=gpu:2", f"{step} & {step}; wait", 4)
    report = json.loads(head.sh(f"gpuops nccl report {job.id} --json", "user1"))
    assert (report["flight_recorder_dumps"], finish(head, job)) == (4, "COMPLETED")


@pytest.mark.parametrize(
    "command",
    [
        "APPTAINER_NO_MOUNT=home,dev srun env",
        "SINGULARITY_NO_MOUNT=dev srun env",
        "srun sh -c 'env; exit; apptainer exec --no-mount dev image.sif true'",
    ],
)
def test_a_container_that_will_lack_shared_memory_gets_no_pipe(head, command):
    assert set(variables(head.sh(command, "user1"))) == {DUMP}


def test_a_script_that_cannot_be_read_in_time_costs_the_job_only_its_pipe(head, gpu01):
    """A lease holds up whoever opens the file, as a silent file server does."""
    gpu01.write("/run/lease.py", LEASE)
    script = f"false && . /run/silent.sh; env; exec python3 -c '{WAIT}'"
    gpu01.sh("touch /run/silent.sh; systemd-run --unit=lease python3 /run/lease.py")
    try:
        until(lambda: "LEASE" in gpu01.sh("cat /proc/locks"))
        output = head.sh(f"srun -w gpu01 bash -c {shlex.quote(script)}", "user1")
    finally:
        gpu01.sh("systemctl stop lease")
    assert (set(variables(output)), output.splitlines()[-1]) == ({DUMP}, "no child")


def test_two_launchers_that_a_module_starts_share_no_pipe(cluster, head):
    head.write("/home/user1/slurm-sweeper.py", SWEEP)
    job = training(cluster, "--gres=gpu:2", f"python3 -B -m slurm-sweeper {END}", 4)
    assert (finish(head, job), set(variables(job.output))) == ("COMPLETED", {DUMP})


def test_two_launchers_with_one_prefix_of_their_own_are_told_apart(cluster, head):
    wait = "until [ $(grep -c ' is pid ' slurm-$SLURM_JOB_ID.out) = 2 ]; do sleep 0.1; done"
    script = f"export {PIPE}=/tmp/job$SLURM_JOB_ID-; {TRAIN} --late 1 {END} & {wait}; {TRAIN} {END}; wait"
    job = training(cluster, "--gres=gpu:2", script, 4)
    report = json.loads(head.sh(f"gpuops nccl report {job.id} --json", "user1"))
    assert finish(head, job) == "COMPLETED"
    (late,) = report["stragglers"]
    assert (report["processes"], str(late["pid"])) == (4, re.findall(r"rank 1 is pid (\d+)", job.output)[0])


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("srun -N1 -n2 --gres=gpu:2", {DUMP, PIPE}),
        ("srun -N2 --gres=gpu:1", {DUMP, PIPE}),
        ("srun -N1 -n2 --gpus-per-task=1", {DUMP, PIPE}),
        ("srun -N1 -n2 --gpus-per-task=2", {DUMP}),
        ("srun -N2 --gres=gpu:2", {DUMP}),
        ("srun --gres=gpu:1", {DUMP}),
        ("sbatch --wait -o slurm-ranks.out -N2 --gres=gpu:1 --wrap", {DUMP}),
    ],
)
def test_python_gets_a_pipe_where_slurm_starts_it_as_ranks(head, start, expected):
    head.write("/home/user1/slurm-rank.py", "import os\nos.system('env')\n")
    output = head.sh(
        f": >slurm-ranks.out; {start} {'' if 'sbatch' in start else 'sh -c'} 'python3 ~/slurm-rank.py'", "user1"
    )
    assert set(variables(output + head.sh("cat slurm-ranks.out", "user1"))) == expected


def test_each_step_and_task_has_its_own_names(cluster, head):
    job = cluster.sbatch("-n2 -w gpu01", f"printenv {DUMP} {PIPE}; srun printenv {DUMP} {PIPE}")
    assert job.wait() == "COMPLETED"
    dumps, pipes = ({line for line in job.output.split() if line.startswith(top)} for top in (ROOT, "/dev/shm/"))
    names = ("batch/gpu01.task0.rank_", "0/gpu01.task0.rank_", "0/gpu01.task1.rank_")
    assert (dumps, len(pipes)) == ({f"{ROOT}/{job.id}/{name}" for name in names}, 3)


@pytest.mark.parametrize(("own", "ours"), [(f"{DUMP}=/x", set()), (f"{NEWER_DUMP}=/x", set()), (f"{PIPE}=", {DUMP})])
def test_a_users_own_settings_win(head, own, ours):
    found = variables(head.sh(f"{own} srun env", "user1"))
    name, value = own.split("=")
    assert (found.pop(name), set(found)) == (value, ours)


@pytest.mark.parametrize("name", [DUMP, NEWER_DUMP])
def test_a_script_that_later_sets_either_name_gets_its_dumps_there(cluster, head, gpu01, name):
    job = training(
        cluster, "-w gpu01 --gres=gpu:1", f"{name}=$HOME/slurm-own-$SLURM_JOB_ID- torchrun train.py {END}", 1
    )
    gpu01.sh(f"echo >$(ls /dev/shm/gpuops-{job.id}.*.pipe)", "user1")
    until(lambda: head.exists(f"/home/user1/slurm-own-{job.id}-0"))
    assert finish(head, job) == "COMPLETED"


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        (f"-t tmpfs -o size=4k,mode=1777 full {ROOT}", set()),
        (f"-t tmpfs -o ro locked {ROOT}", set()),
        ("-t tmpfs -o nr_inodes=2,mode=1777 full /dev/shm", {DUMP}),
        ("-t tmpfs -o size=4k,mode=1777 full /dev/shm; head -c 4k /dev/zero >/dev/shm/all", {DUMP, PIPE}),
    ],
    ids=["full root", "read-only root", "no inodes", "full shared memory"],
)
def test_a_full_disk_fails_no_job(head, gpu01, mount, expected):
    gpu01.sh(f"mount {mount}")
    try:
        output = head.sh(f"srun -w gpu01 --gres=gpu:2 sh -c 'env; {TRAIN} /'", "user1")
    finally:
        gpu01.sh(f"umount -l {ROOT if ROOT in mount else '/dev/shm'}")
    assert (set(variables(output)), output.count(" is pid ")) == (expected, 2)


def test_the_empty_folders_of_ended_jobs_are_pruned_soon(cluster, head):
    job = cluster.sbatch("", "true")
    assert job.wait() == "COMPLETED"
    head.sh(f"touch -d '20 minutes ago' {ROOT}/{job.id}", "user1")
    head.sh("systemctl start gpuops-nccl-prune")
    assert not head.exists(f"{ROOT}/{job.id}")


def test_a_container_can_make_its_pipe_and_write_its_dump(cluster, head):
    script = f"test -w ${{{PIPE}%/*}} && echo dump >${{{DUMP}}}0 && echo ${{{DUMP}}}0"
    dump = cluster.srun(f"--container-image={make_image(head)} sh -c '{script}'")
    assert (dump.startswith(ROOT), head.sh(f"cat {dump}", "user1")) == (True, "dump")


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba, to get Apptainer from conda-forge")
def test_a_job_under_apptainer_runs_and_its_dumps_need_a_bind(cluster, head):
    """The real Apptainer. Its image borrows the node's programs."""
    home = podman("volume", "inspect", "--format={{.Mountpoint}}", HOME_VOLUME)
    install = ["micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "apptainer"]
    subprocess.run([*install, f"--prefix={home}/apptainer", "--relocate-prefix=/home/apptainer"], check=True)
    head.sh("mkdir -p sandbox/{etc,usr,opt,run}; ln -sf usr/{bin,lib,lib64} sandbox/", "user1")
    start = "srun /home/apptainer/bin/apptainer exec --userns --bind /usr,/opt,/run,/etc/lab"
    # With --pid it would have to mount /proc, which it cannot do inside the lab's containers.
    for options, dumps in ((f"--bind {ROOT}", 2), ("", 0)):
        script = f"{start} {options} sandbox {TRAIN} --late 1 $PWD/{END}"
        job = training(cluster, "--gres=gpu:2", script, 2)
        asked = head.run(f"gpuops nccl report {job.id} --json", "user1")
        assert finish(head, job) == "COMPLETED", options
        if dumps:
            assert [late["rank"] for late in json.loads(asked.stdout)["stragglers"]] == [1], options
        else:
            assert (asked.rc, "Flight Recorder" in asked.stderr or "not mounted" in asked.stderr) == (2, True)
