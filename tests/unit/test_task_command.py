"""Which commands get Flight Recorder's pipe. The SPANK plugin's own code decides, built into a small program."""

import subprocess

import pytest

from plugins.plugin_utils._model._paths import ROLES

SOURCES = ROLES / "spank_plugin/files"
MAIN = """
#include "task_command.h"
int main(int argc, char **argv) { return !task_command_allows_pipe(argc - 1, argv + 1); }
"""
TRAIN = "torchrun --standalone --nproc-per-node=8 train.py --tensor-parallel-size 2 --mode parallel --lr 1"
SWEEP = 'for gpu in 0 1 2 3; do\n  CUDA_VISIBLE_DEVICES=$gpu vllm serve m >"$gpu.log" 2>&1 &\ndone\nwait'
ONE_PROGRAM = [
    TRAIN,
    f"#SBATCH --job-name=R&D\n  # {TRAIN} &\n{TRAIN}",
    f"cd run && {TRAIN} 2>&1 | tee log || echo failed >&2",
    f"{TRAIN} && wait",
    f"{TRAIN} &>log; {TRAIN} |& tee log",
    f"trap 'kill $pid' USR1\n{TRAIN} &\npid=$!\nwait $pid",
    f"nvidia-smi dmon \\\n  -s u >gpus.log 2>&1 &\n{TRAIN}",
    f'nohup timeout 1h nvidia-smi -l 1 &\n{TRAIN} &\nPID="$!"\nwait',
    f"nodes=$(scontrol show hostnames | xargs)\n{TRAIN}",
    f"apptainer exec --nv --no-mount home,tmp /images/dev.sif {TRAIN}",
    f'source "$(conda info --base)/etc/profile.d/conda.sh" && . ~/env.sh\nif true; then . $SITE/env.sh; fi; {TRAIN}',
    "vllm serve m --tensor-parallel-size 8 --dp-attention --data-parallel-size 1",
    "[ -f ~/env.sh ] && source ~/env.sh; CONDA=$HOME/conda.sh; source\t$CONDA",
    "setup() { source $HOME/env.sh; }; (source $HOME/env.sh); case $1 in a) source $HOME/env.sh;; esac",
    'echo "usage: sbatch train.sh"; cp "$0" "$OUT/job.sh"; cp *.sh $OUT; sbatch $HOME/next.sh  # see run.sh',
    'export SHELL=/bin/bash; conda init bash; eval "$(micromamba shell hook --shell bash)"',
    f"bash -euo pipefail -c '{TRAIN} --dataset fish'",
]
UNSAFE = [
    SWEEP,
    f"{TRAIN} & {TRAIN}",
    f"{TRAIN}&\n{TRAIN}&\nwait",
    f"({TRAIN}) 2>&1 & {TRAIN} && wait $!",
    f"nohup {TRAIN} &>log &\n{TRAIN}",
    f'echo "run #1"; {TRAIN} & {TRAIN}',
    f"nvidia-smi -L; {TRAIN} & {TRAIN}",
    f"nvidia-smi -L && {TRAIN} & {TRAIN}",
    f"nvidia-smi\n{TRAIN} &\n{TRAIN}",
    f"seq 8 | xargs -n1 -P8 {TRAIN}",
    f"seq 8 | xargs \\\n  --max-procs=8 {TRAIN}",
    f"parallel -j8 {TRAIN} ::: 1 2",
    f"cd sweep && parallel {TRAIN} ::: 1 2",
    "nohup parallel <commands",
    "cat commands | parallel",
    f"for n in 0 1; do\nCUDA_VISIBLE_DEVICES=$(nvidia-smi -i $n --query-gpu=uuid) {TRAIN} &\ndone",
    f"{TRAIN} &\nwait-for-it localhost:8000\n{TRAIN}",
    f"source env.sh;{TRAIN} & {TRAIN}",
    "CUDA_VISIBLE_DEVICES=0 uv run ray start --head",
    "/opt/venv/bin/ray start --block",
    f"apptainer exec --no-mount home,dev image.sif {TRAIN}",
    f"singularity exec --no-mount=dev image.sif {TRAIN}",
    f"export APPTAINER_NO_MOUNT=dev\napptainer exec image.sif {TRAIN}",
    f"apptainer exec --bind . --no-mount dev image.sif {TRAIN}",
    "vllm serve m \\\n --data-parallel-size 8",
    "python -m sglang.launch_server --dp 4",
    # What these run cannot be read.
    'bash "$REPO/run.sh"',
    "cd elsewhere && ./run.sh",
    "source env.sh; run-on-path.sh",
    "apptainer exec --bind . image.sif bash /workspace/run.sh",
    "apptainer shell image.sif",
    'bash "$SCRIPT"',
    'timeout 1h bash "$(dirname "$0")/run"',
    "if true; then A=1 nohup $REPO/run.sh; fi",
    "source env.sh; exec bash -i",
    "python - <<END\nsubprocess.Popen(command)\nEND",
]
ONE_PYTHON_PROGRAM = [
    "model = DistributedDataParallel(model)\nmask = causal & padding\nnn.MaxPool(2)",
    "torch.multiprocessing.spawn(train, nprocs=8)",
    "memory = psutil.Process(os.getpid()).memory_info()\n# Popen(command)",
    'commit = subprocess.check_output(["git", "log"])\nos.system("cd out && ls 2>&1")',
    "with ThreadPoolExecutor(8) as pool:\n    pool.map(download, shards)\nfrom array import array",
]
PYTHON_SWEEPS = [
    "runs = [subprocess.Popen(command(gpu)) for gpu in range(8)]",
    "multiprocessing.Pool(8).map(train, rates)",
    "with ProcessPoolExecutor(8) as pool:\n    pool.map(train, rates)",
    "context.Process(\r\n    target=serve,\r\n).start()",
    "Parallel(n_jobs=8)(delayed(train)(rate) for rate in rates)",
    "await asyncio.create_subprocess_exec(*command)",
    'os.system(f"torchrun train.py {rate} &")',
    "def run(rate):\n    subprocess.run(command(rate))\nThreadPoolExecutor(8).map(run, rates)",
    'subprocess.run("torchrun a.py & torchrun b.py", shell=True)',
    "ThreadPoolExecutor(8).map(subprocess.run, commands)",
    "import os\nfrom ray import tune",
]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("task-command") / "judge"
    compiler = ["gcc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{SOURCES}", "-o", built]
    subprocess.run([*compiler, SOURCES / "task_command.c", "-xc", "-"], input=MAIN, text=True, check=True)
    return built


@pytest.fixture
def gets_pipe(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *command: {0: True, 1: False}[subprocess.run([program, *command], timeout=60).returncode]


@pytest.mark.parametrize(
    ("script", "expected"), [*((text, True) for text in ONE_PROGRAM), *((text, False) for text in UNSAFE)]
)
def test_a_script_is_judged_alike_wherever_it_stands(gets_pipe, tmp_path, script, expected):
    (tmp_path / "slurm_script").write_text(f"#!/usr/bin/env bash\n{script}\n")
    (tmp_path / "inner.sh").write_bytes(b"\xef\xbb\xbf\r\n# caf\xe9\r\n" + script.encode())
    (tmp_path / "outer.sh").write_text("set -e; ./inner.sh 3")
    commands = [(tmp_path / "slurm_script",), ("bash", "inner.sh"), ("./outer.sh",), ("bash", "-lc", f":\n{script}")]
    assert [gets_pipe(*command) for command in commands] == [expected] * len(commands)


@pytest.mark.parametrize(
    ("script", "expected"), [*((text, True) for text in ONE_PYTHON_PROGRAM), *((text, False) for text in PYTHON_SWEEPS)]
)
def test_a_python_script_that_starts_programs_side_by_side_gets_no_pipe(gets_pipe, tmp_path, script, expected):
    for name in ("main.py", "my main.py"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf# caf\xe9\r\n" + script.encode())
    (tmp_path / "main").write_text(f"#!/usr/bin/env python3\n{script}")
    commands = [("python", "-u", "my main.py"), ("sh", "-c", "uv run main.py --lr 1"), ("./main", "--lang", "sh")]
    assert [gets_pipe(*command) for command in commands] == [expected] * len(commands)


@pytest.mark.parametrize("command", [("/bin/bash",), ("zsh", "-il"), ("apptainer", "exec", "image.sif", "bash")])
def test_a_shell_that_runs_whatever_is_typed_gets_no_pipe(gets_pipe, command):
    assert not gets_pipe(*command)


@pytest.mark.parametrize("command", [("ray", "start"), ("xargs", "-P", "8"), ("sh", "-c", "parallel train ::: 1 2")])
def test_a_steps_own_program_counts(gets_pipe, command):
    assert not gets_pipe(*command)


@pytest.mark.parametrize(
    "command",
    [
        ("env", "A=1", "./sweep.slurm"),
        ("bash", "-o", "errexit", "sweep"),
        ("bash", "./my sweep.sh"),
        ("env", "A=1", "./my sweep.sh"),
        ("bash", "lr=1.sh"),
        ("sh", "-c", "bash sweep"),
        ("sh", "-c", "env ./sweep"),
        ("sh", "-c", "SCRIPT=sweep.slurm; $SCRIPT"),
        ("wrapper", "--run", "cd . && bash sweep"),
        ("bash", "--login", "-e", "sweep"),
        ("sh", "-c", "source env.sh;./sweep.slurm"),
        ("sh", "-c", "bash './实验.sh'"),
    ],
)
def test_a_script_is_found_whatever_its_name(gets_pipe, tmp_path, command):
    for script, expected in ((SWEEP, False), (TRAIN, True)):
        for name in ("sweep", "sweep.slurm", "实验.sh", "my sweep.sh", "lr=1.sh"):
            (tmp_path / name).write_text(f"\ufeff#!/bin/bash\n{script}" if "." in name else f"#!/bin/sh\n{script}")
        assert gets_pipe(*command) == expected


def test_a_pipe_with_a_scripts_name_is_not_waited_for(gets_pipe):
    subprocess.run(["mkfifo", "fifo.sh"], check=True)
    assert not gets_pipe("bash", "fifo.sh")


def test_settings_and_other_programs_are_not_read_as_shell_scripts(gets_pipe, tmp_path):
    (tmp_path / "train.py").write_text("#!/usr/bin/env python3\nmask = causal & padding\n#!/bin/sh\n")
    (tmp_path / "conda.sh").write_text(SWEEP)
    (tmp_path / "job.sh").write_text("source conda.sh\n. ./conda.sh; ./train.py; python $REPO/run.py; ./job.sh")
    commands = [("./train.py",), ("bash", "-c", "./train.py"), ("/bin/true",), ("./job.sh",)]
    assert [gets_pipe(*command) for command in commands] == [True] * len(commands)


def test_a_script_that_is_too_long_to_judge_gets_no_pipe(gets_pipe, tmp_path):
    for size, expected in ((256 * 1024, True), (256 * 1024 + 1, False)):
        (tmp_path / "job.sh").write_text(TRAIN.ljust(size))
        assert gets_pipe("./job.sh") == expected


def test_a_script_counts_once_and_too_many_get_no_pipe(gets_pipe, tmp_path):
    for number in range(33):
        (tmp_path / f"{number}.sh").write_text(f"./{min(number + 1, 32)}.sh; " * 50)
    assert (gets_pipe("./1.sh"), gets_pipe("./0.sh")) == (True, False)
