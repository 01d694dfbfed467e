/*
 * Gives PyTorch's Flight Recorder a place for its dumps, and a pipe through which they can be asked for. PyTorch ends
 * a job whose pipe it cannot make, so the pipe lies directly in /dev/shm: every container has that, a pipe takes no
 * room there, and there is no directory that could be missing.
 */
#include "gpuops.h"
#include "task_command.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <slurm/slurm.h>

#define PIPES "/dev/shm"
/* PyTorch reads both names and prefers the newer. We set the older, so that a script which sets either one wins. */
#define DUMP "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"
#define NEWER_DUMP "TORCH_FR_DUMP_TEMP_FILE"
#define PIPE "TORCH_NCCL_DEBUG_INFO_PIPE_FILE"

enum { PATIENCE_SECONDS = 2, LEAST_FREE_INODES = 1024 };

extern char **environ;

static const char *root;
static unsigned long long least_free_mb;
static char directory[MAX_VALUE], pipes[64];
static uint32_t job_id, step_id;
static bool own_pipe;

void flight_register(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (!strncmp(argv[i], "flight-root=", strlen("flight-root=")))
            root = strdup(strchr(argv[i], '=') + 1);
        sscanf(argv[i], "flight-min-free-mb=%llu", &least_free_mb);
    }
}

static void end_after_patience(void)
{
    sigset_t none;

    sigemptyset(&none);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(PATIENCE_SECONDS);
}

/*
 * In another process, since a file server that does not answer must not hold up a job that never asked for this.
 * It is a grandchild, so that the job's program never inherits it and takes it for a worker that has died.
 */
static bool find_in_time(bool (*find)(spank_t, char *), spank_t spank, char path[MAX_VALUE])
{
    int ends[2];
    pid_t child;

    memset(path, 0, MAX_VALUE);
    if (pipe(ends) != 0)
        return false;
    if ((child = fork()) == 0) {
        if (fork() != 0)
            _exit(0);
        end_after_patience();
        _exit(find(spank, path) && write(ends[1], path, strlen(path)) < 0);
    }
    close(ends[1]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, PATIENCE_SECONDS * 1000) <= 0 ||
        read(ends[0], path, MAX_VALUE - 1) <= 0)
        *path = '\0';
    close(ends[0]);
    return *path;
}

static bool make_directory(spank_t spank, char *path)
{
    return !dumps_nearly_full(root, least_free_mb) && dumps_make_in_root(root, spank, job_id, step_id, path);
}

void flight_prepare(spank_t spank, uint32_t job, uint32_t step)
{
    char value[MAX_VALUE];

    if (!root || job_variable(spank, DUMP, value) || job_variable(spank, NEWER_DUMP, value))
        return;
    own_pipe = job_variable(spank, PIPE, value);
    job_id = job;
    step_id = step;
    snprintf(pipes, sizeof pipes, PIPES "/gpuops-%u.%u-", job, step);
    find_in_time(make_directory, spank, directory);
}

static bool pipes_can_be_made(void)
{
    struct statvfs space;

    return access(PIPES, W_OK | X_OK) == 0 && statvfs(PIPES, &space) == 0 &&
           (!space.f_files || space.f_favail > LEAST_FREE_INODES);
}

static bool leaves_out_dev(spank_t spank, const char *variable)
{
    char mounts[MAX_VALUE];

    return job_variable(spank, variable, mounts) && strstr(mounts, "dev");
}

/* Slurm itself starts the ranks of a program if the step has several tasks, and at most one GPU for each. */
static bool task_is_one_rank(spank_t spank)
{
    uint32_t tasks = 0, on_node = 0;
    char gpus[MAX_VALUE];

    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks);
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &on_node);
    return step_id != SLURM_BATCH_SCRIPT && tasks > 1 && job_variable(spank, "SLURM_GPUS_ON_NODE", gpus) &&
           strtoul(gpus, NULL, 10) <= on_node;
}

/* Runs in a process of its own, which takes on the job's variables. */
static bool name_pipe(spank_t spank, char *path)
{
    unsigned long long token;
    char **argv;
    int argc;

    if (!pipes_can_be_made() || leaves_out_dev(spank, "APPTAINER_NO_MOUNT") ||
        leaves_out_dev(spank, "SINGULARITY_NO_MOUNT"))
        return false;
    if (spank_get_item(spank, S_JOB_ARGV, &argc, &argv) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_ENV, &environ) != ESPANK_SUCCESS ||
        !task_command_allows_pipe(argv, task_is_one_rank(spank)))
        return false;
    /* A name that another user could guess and take first would end the job. */
    return getrandom(&token, sizeof token, GRND_NONBLOCK) == sizeof token &&
           snprintf(path, MAX_VALUE, "%s%llx-", pipes, token) > 0;
}

/* By now the task is in its container, and sees what PyTorch will. */
void flight_plan(spank_t spank)
{
    char host[256] = "", value[MAX_VALUE + 512];
    uint32_t task = 0;

    if (!*directory || access(directory, W_OK | X_OK) != 0)
        return;
    spank_get_item(spank, S_TASK_GLOBAL_ID, &task);
    gethostname(host, sizeof host - 1);
    snprintf(value, sizeof value, "%s/%s.task%u.rank_", directory, host, task);
    variables_plan(DUMP, value);
    if (!own_pipe && find_in_time(name_pipe, spank, value))
        variables_plan(PIPE, value);
}

/* PyTorch leaves its pipes behind. */
void flight_clean_up(void)
{
    char pattern[sizeof pipes + 8];
    struct stat status;
    glob_t found;

    snprintf(pattern, sizeof pattern, "%s*.pipe", pipes);
    if (!*directory || glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (lstat(found.gl_pathv[i], &status) == 0 && S_ISFIFO(status.st_mode))
            unlink(found.gl_pathv[i]);
    globfree(&found);
}
