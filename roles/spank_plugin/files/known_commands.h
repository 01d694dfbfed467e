/* The commands that task_command.c knows. A name that is missing here costs the pipe, and never the job. */
#ifndef KNOWN_COMMANDS_H
#define KNOWN_COMMANDS_H

#include <stddef.h>

/* These start no PyTorch with the task's variables. A step or job that Slurm starts is judged by its own command. */
#define UTILITIES                                                                                                  \
    ": [[] break case continue declare echo exit export false for getopts hash kill let local mapfile printf pwd " \
    "read readarray readonly return set shift shopt test true type ulimit umask unset wait "                       \
    "awk basename bc cat chmod chown cmp comm cp cut date df diff dirname du envsubst expr free getent grep "      \
    "gunzip gzip head hostname id ifconfig ip jq ldconfig lfs ln ls lsb_release lscpu md5sum mkdir mktemp mv "     \
    "nproc nslookup od paste pgrep pkill printenv ps readlink realpath rm rmdir sed seq sha256sum shuf sleep "     \
    "sort ss stat sync tail tar tee touch tr ts uname uniq unzip uuidgen wc which whoami "                         \
    "aws curl git gsutil hf huggingface-cli rsync scp ssh wget deactivate gcc ml module pip pip3 tensorboard "     \
    "dcgmi ibdev2netdev ibstat ibv_devinfo nvcc nvidia-smi sacct sbatch scancel scontrol sinfo squeue srun"
#define SYSTEM_PROGRAMS "/bin/* /sbin/* /usr/bin/* /usr/sbin/* /usr/local/bin/* /opt/*/bin/*"
/* These can run programs too, so only their other subcommands count. */
#define TOOLS "accelerate command conda mamba micromamba poetry spack uv wandb"
#define SETTING_UP "activate create deactivate env info init install list load login offline online pip " \
                   "shell.bash sync venv -v --version"
#define SHELLS "sh bash dash"
#define PYTHONS "python python3 python3.[0-9]*"
#define SETTING_UP_MODULES "pip venv torch.utils.collect_env"
#define LAUNCHER_MODULES "torch.distributed.run torch.distributed.launch accelerate.commands.launch"
/* These start several programs, also when a launcher starts them. */
#define ENGINES "vllm vllm.* sglang sglang.* verl.* pytest"
/* Sourced files with these names are taken to set variables. They are seldom at a path that can be read from here. */
#define SETTINGS "activate conda.sh mamba.sh .bashrc bashrc .profile .bash_profile profile modules.sh *lmod.sh"

/* Each runs the command that follows its options and so many operands. Any --option=value is known too. */
static const struct wrapper {
    const char *names, *subcommand;
    int operands;
    const char *flags, *options_with_value;
} WRAPPERS[] = {
    {"exec nohup time", NULL, 0, "-p -v", ""},
    {"env", NULL, 0, "-i", "-u"},
    {"nice", NULL, 0, "", "-n"},
    {"numactl", NULL, 0, "-l --localalloc", "-C -m -N --cpunodebind --membind --physcpubind"},
    {"stdbuf", NULL, 0, "-[eio]?*", "-[eio]"},
    {"taskset", NULL, 1, "-c --cpu-list", ""},
    {"timeout", NULL, 1, "--foreground --preserve-status", "-k -s --kill-after --signal"},
    {"conda mamba micromamba", "run", 0, "--live-stream --no-capture-output", "-n --name -p --prefix"},
    {"uv poetry pixi", "run", 0, "--active --frozen --locked --no-sync", "-e --env-file --extra --group --project"},
    {"nsys", "profile", 0, "", "-[cfostwx] --capture-range --force-overwrite --output --sample --stats --trace"},
    {"apptainer singularity", "exec", 1, "-[cCe] --cleanenv --contain --containall --no-home --nv --userns",
     "-B --bind --env --env-file -H --home --no-mount -o --overlay"},
};

#endif
