"""Which commands get Flight Recorder's pipe. The SPANK plugin's own code decides, built into a small program."""

import os
import random
import subprocess

import pytest

from plugins.plugin_utils._model._paths import ROLES

SOURCES = ROLES / "spank_plugin/files"
MAIN = """
#include "task_command.h"
int main(int argc, char **argv) { return argc < 2 || !task_command_allows_pipe(argv + 2, *argv[1] == '1'); }
"""
TRAIN = "torchrun --standalone --nproc-per-node=8 train.py --tensor-parallel-size 2 --mode parallel --lr 1"
SWEEP = f'for gpu in 0 1 2 3; do\n  CUDA_VISIBLE_DEVICES=$gpu {TRAIN} >"$gpu.log" 2>&1 &\ndone\nwait'
ONE_PROGRAM = [
    TRAIN,
    f"#SBATCH --job-name=R&D\n  # {TRAIN} &\n{TRAIN}",
    f"cd run && {TRAIN} 2>&1 | tee log || echo failed >&2",
    f"{TRAIN} && wait",
    f"{TRAIN} &>log; {TRAIN} |& tee log; {TRAIN} > >(tee log)",
    f"trap 'kill $pid' USR1\n{TRAIN} &\npid=$!\nwait $pid",
    f"nvidia-smi dmon \\\n  -s u >gpus.log 2>&1 &\n{TRAIN}",
    f'nohup timeout 1h nvidia-smi -l 1 &\n{TRAIN} &\nPID="$!"\nwait',
    f"while true; do free; sleep 9; done &\n{TRAIN} --data 'https://h/?a=1&b=2'",
    f"nodes=$(scontrol show hostnames | xargs)\nfirst=`echo $nodes | cut -d' ' -f1`\n{TRAIN}",
    f"apptainer exec --nv --no-mount home,tmp -B /a:/b $IMAGE {TRAIN}",
    f'source "$(conda info --base)/etc/profile.d/conda.sh" && . ~/.bashrc; . $VENV/bin/activate; {TRAIN}',
    'echo "usage: sbatch train.sh"; cp "$0" "$OUT/job.sh"; cp *.sh $OUT; sbatch $HOME/next.sh  # see run.sh',
    'export SHELL=/bin/bash; module load cuda; eval "$(micromamba shell hook --shell bash)"',
    f"bash -euo pipefail -c '{TRAIN} --dataset fish'",
    'ARGS=(\n  --lr 1  # it\'s :)\n  --name "a b"\n)\nMORE="\n  --steps 9\n"\ntorchrun train.py "${ARGS[@]}" $MORE',
    f"cat <<-'END' >config.json\n\t{{ \"a\": it's & b\n\tEND\n{TRAIN}",
    f'case "$1" in\n  small|tiny) N=1 ;;\n  (*) N=$(( ${{#1}} & 3 ))\nesac\n[[ $N =~ ^(1|2)$ && -n $A ]] && {TRAIN}',
    f"function note {{ echo $1; }}\ntrain() {{ note go; {TRAIN}; }}\nfor ((i = 0; i < 3; i++)); do train; done",
    'PORT=$(python -c "import socket; s = socket.socket(); print(s.getsockname()[1])"); python3 --version',
    "python -m pip install -e .; $VENV/bin/python3.11 -u -m torch.distributed.run --nnodes 2 -m trainer",
    "conda run -n ml --no-capture-output accelerate launch $REPO/train.py; uv run --frozen deepspeed train.py",
    f"env -u A B=1 numactl -N 0 nsys profile -o report --stats=true {TRAIN}",
    f"exec > >(tee -a log) 2>&1; uv sync; wandb offline; find . -name '*.tmp' -delete; tensorboard &\n{TRAIN}",
    f"python -c 'import sys, torch; print(sys.executable, torch.__version__)'; {TRAIN} &\necho started\nwait",
    f"nsys profile -w true -t cuda,nvtx {TRAIN}; N=${{N:-$(nproc)}}; cat <<'END'\n$(sweeper)\nEND",
    "srun -n1 pytest &\nsrun -n1 pytest &\nwait",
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
    f"source conda.sh;{TRAIN} & {TRAIN}",
    "CUDA_VISIBLE_DEVICES=0 uv run ray start --head",
    "/opt/venv/bin/ray start --block",
    f"apptainer exec --no-mount home,dev image.sif {TRAIN}",
    f"singularity exec --no-mount=dev image.sif {TRAIN}",
    f"export APPTAINER_NO_MOUNT=dev\napptainer exec image.sif {TRAIN}",
    f"apptainer exec --bind . --no-mount dev image.sif {TRAIN}",
    "vllm serve m \\\n --data-parallel-size 8",
    "python -m sglang.launch_server --dp 4",
    f"{TRAIN} | {TRAIN}",
    f"{TRAIN} | {TRAIN} --name $(date +%s)",
    f"{TRAIN} | while read line; do {TRAIN}; done",
    f"{TRAIN} |\n  ( true; {TRAIN} )",
    f"true > >({TRAIN} & wait); {TRAIN}",
    f"diff <({TRAIN}) <({TRAIN})",
    f"{TRAIN} | tee $(date +%s).log & {TRAIN}",
    f"train() {{ {TRAIN}; }}; train & train",
    f"for n in 1 2 3 4; do {TRAIN} & (( n % 2 )) || wait; done",
    f"for n do {TRAIN} & done",
    f"if ((1)) then {TRAIN} & fi; {TRAIN}",
    f"{TRAIN} &",
    # Any of these may start programs side by side, and nothing in the command shows it.
    "python -m verl.trainer.main_ppo",
    "python sweep.py",
    "python -c 'import torch, sweep'",
    "pytest -n 8",
    "make -j8",
    "snakemake --cores 8",
    "vllm serve --config serve.yaml",
    f"{TRAIN}; lm_eval --model vllm --model_args data_parallel_size=8",
    f"echo {TRAIN}; uv run --frozen sweeper {TRAIN}",
    "torchrun --nproc-per-node=8 --no-python ./anything",
    "deepspeed --autotuning run train.py",
    "accelerate launch -m lm_eval --model vllm",
    "uv run --unheard-of torchrun sweeper",
    "micromamba -n ml run sweeper",
    "find . -name '*.job' -exec sweeper {} +",
    "python -c 'import os; os.system(\"sweeper\")'",
    'python -c "$CODE"',
    f"trap sweeper EXIT; {TRAIN}",
    f"sleep 9 & {TRAIN} & wait -n; {TRAIN}",
    f"apptainer exec --no-mount $LEFT_OUT image.sif {TRAIN}",
    *(f"echo {text}" for text in ("$(sweeper)", "`sweeper`", "${A:-$(sweeper)}", "$(( $(sweeper) + 1 ))")),
    "cat <<END\nport: $(sweeper)\nEND",
    # What these run cannot be read.
    "source $SITE/env.sh",
    'eval "$COMMAND"',
    "$LAUNCHER train.py",
    f"echo 'unclosed; {TRAIN}",
    "cat commands | bash -s first",
    'bash "$REPO/run.sh"',
    "source conda.sh; run-on-path.sh",
    "apptainer exec --bind . image.sif bash /workspace/run.sh",
    "apptainer shell image.sif",
    'bash "$SCRIPT"',
    'timeout 1h bash "$(dirname "$0")/run"',
    "if true; then A=1 nohup $REPO/run.sh; fi",
    "source conda.sh; exec bash -i",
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
    "from vllm import LLM",
]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("task-command") / "judge"
    compiler = ["gcc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{SOURCES}", "-o", built]
    units = [SOURCES / name for name in ("task_command.c", "shell_commands.c", "python_source.c")]
    subprocess.run([*compiler, *units, "-xc", "-"], input=MAIN, text=True, check=True)
    return built


@pytest.fixture
def gets_pipe(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def judge(*command, is_rank=False):
        return {0: True, 1: False}[subprocess.run([program, str(int(is_rank)), *command], timeout=60).returncode]

    return judge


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
    commands = [("python", "-u", "my main.py"), ("sh", "-c", "uv run python main.py"), ("./main", "--lang", "sh")]
    assert [gets_pipe(*command, is_rank=True) for command in commands] == [expected] * len(commands)
    assert gets_pipe("torchrun", "main.py") == expected


@pytest.mark.parametrize("command", [("python", "-m", "trainer"), ("python", "main.py"), ("python3", "/image/a.py")])
def test_python_without_a_launcher_gets_a_pipe_only_as_one_of_slurms_ranks(gets_pipe, tmp_path, command):
    (tmp_path / "main.py").write_text("import trainer\ntrainer.main()\n")
    assert (gets_pipe(*command, is_rank=True), gets_pipe(*command)) == (True, False)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("dist.init_process_group()", True),
        ("sweep.run()", False),
        ("dist.init_process_group(); import hydra", False),
        ("dist.init_process_group(); import optuna", False),
    ],
)
def test_a_script_that_spawns_its_own_ranks_gets_a_pipe_unless_it_may_sweep(gets_pipe, tmp_path, body, expected):
    (tmp_path / "main.py").write_text(f"def train(rank): {body}\nmp.spawn(train)\n")
    assert gets_pipe("python", "main.py") == expected


def test_a_script_is_not_mistaken_for_its_namesake_in_another_directory(gets_pipe, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_SUBMIT_DIR", str(tmp_path))
    (tmp_path / "sweeps").mkdir()
    (tmp_path / "run.sh").write_text(TRAIN)
    scripts = {
        "cd sweeps; bash run.sh": False,
        "cd sweeps; bash $PWD/run.sh": False,
        f"cd sweeps; bash {tmp_path}/run.sh": True,
        "cd $SLURM_SUBMIT_DIR; bash $PWD/run.sh": True,
    }
    assert {script: gets_pipe("sh", "-c", script) for script in scripts} == scripts


def test_a_script_is_not_judged_by_what_comes_before_binary_data(gets_pipe, tmp_path):
    (tmp_path / "run.sh").write_text("true\n\0\nsweeper")
    assert not gets_pipe("bash", "run.sh")


@pytest.mark.parametrize(
    "command", [("/bin/bash",), ("bash", "-il"), ("poetry", "shell"), ("apptainer", "exec", "image.sif", "bash")]
)
def test_a_shell_that_runs_whatever_is_typed_gets_no_pipe(gets_pipe, command):
    assert not gets_pipe(*command)


@pytest.mark.parametrize(
    "command", [("ray", "start"), ("xargs", "-P", "8"), ("python", "-m", "pytest"), ("./bin/test",)]
)
def test_a_program_that_is_not_known_gets_no_pipe_even_as_a_rank(gets_pipe, command):
    assert not gets_pipe(*command, is_rank=True)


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
        ("sh", "-c", "source ~/sweep"),
        ("sh", "-c", 'bash "${SLURM_SUBMIT_DIR}"/sweep'),
        ("bash", "--login", "-e", "sweep"),
        ("sh", "-c", "source conda.sh;./sweep.slurm"),
        ("sh", "-c", "bash './实验.sh'"),
    ],
)
def test_a_script_is_found_whatever_its_name(gets_pipe, tmp_path, monkeypatch, command):
    monkeypatch.setenv("HOME" if "~" in command[-1] else "SLURM_SUBMIT_DIR", str(tmp_path))
    for script, expected in ((SWEEP, False), (TRAIN, True)):
        for name in ("sweep", "sweep.slurm", "实验.sh", "my sweep.sh", "lr=1.sh"):
            (tmp_path / name).write_text(f"\ufeff#!/bin/bash\n{script}" if "." in name else f"#!/bin/sh\n{script}")
        assert gets_pipe(*command) == expected


def test_a_pipe_with_a_scripts_name_is_not_waited_for(gets_pipe):
    subprocess.run(["mkfifo", "fifo.sh"], check=True)
    assert not gets_pipe("bash", "fifo.sh")


def test_a_script_that_is_too_long_to_judge_gets_no_pipe(gets_pipe, tmp_path):
    for size, expected in ((256 * 1024, True), (256 * 1024 + 1, False)):
        (tmp_path / "job.sh").write_text(TRAIN.ljust(size))
        assert gets_pipe("./job.sh") == expected


def test_too_many_scripts_get_no_pipe(gets_pipe, tmp_path):
    for number in range(33):
        (tmp_path / f"{number}.sh").write_text(f"./{number + 1}.sh" if number < 32 else TRAIN)
    assert (gets_pipe("./1.sh"), gets_pipe("./0.sh")) == (True, False)


def test_nesting_that_is_too_deep_gets_no_pipe(gets_pipe):
    nested = {depth: "echo $(" * depth + TRAIN + ")" * depth for depth in (16, 17, 10_000)}
    assert [gets_pipe("bash", "-c", script) for script in nested.values()] == [True, False, False]


FORMS = [
    *(f"A{between}B" for between in ("; ", "\n", " && ", " || ", " | ", " & ", " & wait; ", " # it's\n", " 2>&1\n")),
    "if A; then B; fi",
    "if ((1)) then A; else B; fi",
    "for n in 1 2; do A; done; B",
    "case x in y) A;; x|z) B;; esac",
    "( A ); { B; }",
    "{ A; } & B",
    "f() { A; }; f & B",
    'echo "$( A )" > >(B)',
    "x=( a $( A ) ); [[ a < b && -n $( B ) ]]",
    "cat <<END\nit's\nEND\nA; B",
]


def random_script(choose, depth):
    if not depth:
        return choose(["torchrun", "torchrun", "true", "true", "true", "echo '&'", "echo \\& sweeper", "sweeper"])
    before, _, rest = choose(FORMS).partition("A")
    between, _, after = rest.partition("B")
    first, second = (random_script(choose, choose(range(depth))) for _ in range(2))
    return before + first + between + second + after


def test_whatever_gets_a_pipe_runs_one_program_at_a_time_under_bash(gets_pipe, tmp_path):
    programs = {"torchrun": "mkdir running || touch unsafe; sleep 0.02; rmdir running", "sweeper": "touch unsafe"}
    for name, text in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    choose = random.Random(1).choice
    allowed = [script for _ in range(300) if gets_pipe("bash", "-c", script := random_script(choose, 3))]
    assert len(allowed) > 100
    for script in allowed:
        subprocess.run(
            ["bash", "-c", script], env={"PATH": f"{tmp_path}:{os.defpath}"}, capture_output=True, timeout=60
        )
        assert not (tmp_path / "unsafe").exists(), script
