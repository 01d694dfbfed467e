/*
 * Decides whether a task runs one distributed PyTorch program at a time. Programs that run side by side have the same
 * ranks and so the same Flight Recorder pipes, and PyTorch aborts when two make one at the same moment. Every command
 * must therefore be one that we know. A name that is missing from these lists costs the pipe, and never the job.
 */
#include "task_command.h"
#include "shell_commands.h"

#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 256 * 1024, MAX_SCRIPTS = 32 };

enum kind { UNKNOWN, NO_PYTORCH, ONE_PROGRAM };

/* These start no PyTorch with the task's variables. A step or job that Slurm starts is judged by its own command. */
#define UTILITIES                                                                                                   \
    ": [[] break case cd continue declare echo exit export false for getopts hash kill let local mapfile popd "     \
    "printf pushd pwd read readarray readonly return set shift shopt test trap true type ulimit umask unset wait "  \
    "awk basename bc cat chmod cmp comm cp cut date df diff dirname du expr free getent grep gunzip gzip head "     \
    "hostname id ip jq ln ls lscpu md5sum mkdir mktemp mv nproc nslookup od paste pgrep pkill printenv ps "         \
    "readlink realpath rm rmdir sed seq sha256sum shuf sleep sort ss stat sync tail tar tee touch tr uname uniq "   \
    "unzip uuidgen wc which whoami aws curl git gsutil hf huggingface-cli rsync scp ssh wget "                      \
    "conda deactivate mamba micromamba ml module pip pip3 dcgmi ibstat nvcc nvidia-smi "                            \
    "sacct sbatch scancel scontrol sinfo squeue srun"
#define SYSTEM_PROGRAMS "/bin/* /usr/bin/* /usr/local/bin/* /opt/*/bin/*"
#define SHELLS "sh bash dash"
#define PYTHONS "python python3 python3.[0-9]*"
#define LAUNCHER_MODULES "torch.distributed.run torch.distributed.launch accelerate.commands.launch"
/* Sourced files with these names are taken to set variables. They are seldom at a path that can be read from here. */
#define SETTINGS "activate conda.sh mamba.sh .bashrc bashrc .profile .bash_profile profile modules.sh lmod.sh"

/* Each runs the command that follows its options and so many operands. */
static const struct wrapper {
    const char *names, *subcommands, *options_with_value;
    int operands;
} WRAPPERS[] = {
    {"exec nohup time stdbuf numactl", NULL, "-N -m -C", 0},
    {"env", NULL, "-u", 0},
    {"nice", NULL, "-n", 0},
    {"timeout taskset", NULL, "-s -k", 1},
    {"conda mamba micromamba", "run", "-n --name -p --prefix", 0},
    {"uv poetry pixi", "run", "-e --extra --project --python --with", 0},
    {"nsys", "profile", "-o --output -t --trace -s --sample -c --capture-range -f --force-overwrite", 0},
    {"apptainer singularity", "exec", "-B --bind --env --env-file -H --home --no-mount -o --overlay --pwd", 1},
};

#define PYTHON_RUNS_PROGRAMS "\\b(subprocess\\.(run|call|check_\\w+)|os\\.system)\\b"
#define PYTHON_STARTS_PROGRAMS_AT_ONCE                                        \
    "\\b(Popen|Pool|ProcessPoolExecutor|Parallel)\\(|\\bcreate_subprocess_|"  \
    "\\bProcess\\([[:space:]]*target|" PYTHON_RUNS_PROGRAMS ".*[^&>|]&[^&>]|" \
    "^[ \t]*(import|from) (ray|vllm|sglang|lmdeploy)\\b"
/* What a job script asks Python for: a version, a path or a free port. */
#define PYTHON_PLAIN_IMPORTS "\\bimport( *,? *(os|sys|json|random|site|socket|sysconfig|torch)\\b)+ *(;|$)"

static bool is_one_rank, has_seen_program;
static void *functions;

static enum kind kind_of_command(char **words);

static bool find(const char *pattern, const char *text, regmatch_t *where)
{
    regex_t wanted;
    int status;

    if (regcomp(&wanted, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        _exit(1);
    if ((status = regexec(&wanted, text, where != NULL, where, 0)) != 0 && status != REG_NOMATCH)
        _exit(1);
    regfree(&wanted);
    return status == 0;
}

static bool has(const char *pattern, const char *text)
{
    return find(pattern, text, NULL);
}

static bool is(const char *word, const char *patterns)
{
    return word && shell_word_is(word, patterns);
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

/* Only variables that a script leaves alone can be put in. */
static const char *expanded(const char *path)
{
    static char whole[PATH_MAX];
    const char *top = NULL;

    if (is(path, "~/* $HOME/* ${HOME}/*"))
        top = getenv("HOME");
    if (is(path, "$SLURM_SUBMIT_DIR/* ${SLURM_SUBMIT_DIR}/*"))
        top = getenv("SLURM_SUBMIT_DIR");
    return top && snprintf(whole, sizeof whole, "%s%s", top, strchr(path, '/')) < PATH_MAX ? whole : path;
}

/* NULL if it cannot be read. Of binary data, or past the limits, nothing can be said, so the process ends. */
static char *read_script(const char *path)
{
    static int count;
    struct stat status;
    char *text;
    int file;

    path = expanded(path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (file = open(path, O_RDONLY)) < 0)
        return NULL;
    if (++count > MAX_SCRIPTS || status.st_size > MAX_SCRIPT_BYTES || !(text = calloc(status.st_size + 1, 1)))
        _exit(1);
    if (read(file, text, status.st_size) != status.st_size || strlen(text) != (size_t)status.st_size)
        _exit(1);
    close(file);
    return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

/* A rank is taken for one unless its script shows otherwise. `source` is NULL if that cannot be read. */
static enum kind kind_of_rank(char *source)
{
    for (char *line = source; line && *(line += strspn(line, " \t\n")); line += strcspn(line, "\n"))
        if (*line == '#')
            memset(line, ' ', strcspn(line, "\n"));
    if (source && (has(PYTHON_STARTS_PROGRAMS_AT_ONCE, source) ||
                   (has(PYTHON_RUNS_PROGRAMS, source) && has("\\bThread(Pool\\w*)?\\(", source))))
        return UNKNOWN;
    return ONE_PROGRAM;
}

static enum kind kind_of_python_source(char *source)
{
    bool spawns_its_ranks = source && has("\\b(mp|multiprocessing)\\.spawn\\(", source) &&
                            has("\\binit_process_group\\(", source) && !has("\\b(hydra|optuna)\\b", source);

    return is_one_rank || spawns_its_ranks ? kind_of_rank(source) : UNKNOWN;
}

static enum kind kind_of_python_one_liner(char *source)
{
    for (regmatch_t at; find(PYTHON_PLAIN_IMPORTS, source, &at);)
        memset(source + at.rm_so, ' ', at.rm_eo - at.rm_so);
    if (has("import|exec|eval|system|popen|fork|spawn|distributed|multiprocessing", source))
        return kind_of_python_source(source);
    return NO_PYTORCH;
}

static enum kind kind_of_launcher(char **arguments)
{
    for (; *arguments; arguments++)
        if (is(*arguments, "--no[-_]python --autotuning*") ||
            (is(*arguments, "*.py") && kind_of_rank(read_script(*arguments)) == UNKNOWN))
            return UNKNOWN;
    return ONE_PROGRAM;
}

static enum kind kind_of_python(char **arguments)
{
    while (is(*arguments, "-[BEIOSsu] -[WX]*"))
        arguments += is(*arguments, "-[WX]") && arguments[1] ? 2 : 1;
    if (is(*arguments, "-V --version") || (is(*arguments, "-m") && is(arguments[1], "pip venv")))
        return NO_PYTORCH;
    if (is(*arguments, "-m") && is(arguments[1], LAUNCHER_MODULES))
        return kind_of_launcher(arguments + 2);
    if (is(*arguments, "-m"))
        return kind_of_python_source(NULL);
    if (is(*arguments, "-c") && arguments[1])
        return kind_of_python_one_liner(arguments[1]);
    return is(*arguments, "[!-]*") ? kind_of_python_source(read_script(*arguments)) : UNKNOWN;
}

static char **after_assignments(char **words)
{
    while (is(*words, "[A-Za-z_]*=*") && strcspn(*words, "/ $") > strcspn(*words, "="))
        words++;
    return words;
}

/* One program may run in the background while the shell takes signals, if the shell does nothing else. */
static bool waits_at_once(struct command *command)
{
    for (; command; command = command->next) {
        char **words = after_assignments(command->words);

        if (*words && !is(*words, "echo trap"))
            return is(*words, "wait") && !is(words[1], "-*");
    }
    return false;
}

static enum kind kind_of_shell_text(const char *text)
{
    bool in_text = false, in_list = false, in_pipeline = false; /* where a program has been seen */
    struct command *command;

    if (!text || !shell_commands_split(text, &command))
        return UNKNOWN;
    for (; command; command = command->next) {
        enum kind kind = kind_of_command(command->words);
        bool is_program = kind == ONE_PROGRAM;

        if (kind == UNKNOWN || (is_program && in_pipeline))
            return UNKNOWN;
        if (command->ending == ENDS_IN_BACKGROUND && (is_program || in_list) && !waits_at_once(command->next))
            return UNKNOWN;
        in_pipeline = (in_pipeline || is_program) && command->ending == ENDS_PIPED;
        in_list = (in_list || is_program) && (command->ending == ENDS_PIPED || command->ending == ENDS_JOINED);
        in_text |= is_program;
        has_seen_program |= is_program;
    }
    return in_text ? ONE_PROGRAM : NO_PYTORCH;
}

/* Without a script or a command, a shell runs whatever is typed. */
static enum kind kind_of_shell(char **arguments)
{
    for (; is(*arguments, "[-+]*") && arguments[1]; arguments++) {
        if (is(*arguments, "--*"))
            continue;
        if (is(*arguments, "-*c*"))
            return kind_of_shell_text(arguments[1]);
        if (is(*arguments, "*s*"))
            return UNKNOWN;
        arguments += is(*arguments, "*o");
    }
    return *arguments ? kind_of_shell_text(read_script(*arguments)) : UNKNOWN;
}

static enum kind kind_of_executable(const char *path)
{
    char *text = strchr(path, '/') ? read_script(path) : NULL;

    if (text && has("\\`#!.*python", text))
        return kind_of_python_source(text);
    if (text && (has("\\`#!.*[/ ](ba|da)?sh\\b", text) || strncmp(text, "#!", 2)))
        return kind_of_shell_text(text);
    return UNKNOWN;
}

/* An unknown option's value is taken for the command, and is then not known either. */
static enum kind kind_of_wrapped(const struct wrapper *wrapper, char **arguments)
{
    while (is(*arguments, "-*"))
        arguments += is(*arguments, wrapper->options_with_value) && arguments[1] ? 2 : 1;
    for (int i = 0; i < wrapper->operands && *arguments; i++)
        arguments++;
    return kind_of_command(arguments);
}

/* Apptainer's container then has no /dev/shm. */
static bool leaves_out_dev(char **words)
{
    for (; *words; words++)
        if (is(*words, "--no-mount") ? is(words[1], "*dev* *$*") : is(*words, "--no-mount=*dev* *_NO_MOUNT=*dev*"))
            return true;
    return false;
}

static enum kind kind_of_command(char **words)
{
    const char *name;

    if (leaves_out_dev(words))
        return UNKNOWN;
    if (!*(words = after_assignments(words)))
        return NO_PYTORCH;
    /* A project's own bin/test is not the utility. */
    name = is(*words, is(file_name(*words), UTILITIES) ? SYSTEM_PROGRAMS : "*/bin/*") ? file_name(*words) : *words;

    if (is(name, "function") && words[1])
        return tsearch(words[1], &functions, compare_names) ? NO_PYTORCH : UNKNOWN;
    /* A block or a function may hold any program that came before. */
    if (is(name, CLOSING_KEYWORDS) || tfind(name, &functions, compare_names))
        return has_seen_program ? ONE_PROGRAM : NO_PYTORCH;
    if (is(name, "torchrun deepspeed") || (is(name, "accelerate") && is(words[1], "launch")))
        return kind_of_launcher(words + 1);
    if (is(name, PYTHONS))
        return kind_of_python(words + 1);
    if (is(name, SHELLS))
        return kind_of_shell(words + 1);
    if (is(name, "source .") && words[1])
        return is(file_name(words[1]), SETTINGS) ? NO_PYTORCH : kind_of_shell_text(read_script(words[1]));
    if (is(name, "eval"))
        return is(words[1], "$(*conda*hook*) $(*mamba*hook*)") ? NO_PYTORCH : UNKNOWN;
    for (const struct wrapper *each = WRAPPERS; each < WRAPPERS + sizeof WRAPPERS / sizeof *WRAPPERS; each++)
        if (is(name, each->names) && (!each->subcommands || is(words[1], each->subcommands)))
            return kind_of_wrapped(each, words + (each->subcommands ? 2 : 1));
    if (is(name, UTILITIES) || (is(name, "xargs") && !words[1]) || (is(name, "command") && is(words[1], "-v")))
        return NO_PYTORCH;
    return kind_of_executable(*words);
}

bool task_command_allows_pipe(char **argv, bool task_is_one_rank)
{
    is_one_rank = task_is_one_rank;
    return kind_of_command(argv) != UNKNOWN;
}
