/*
 * Gives PyTorch's Flight Recorder a place for its dumps, and a pipe through which they can be asked for. PyTorch ends
 * a job whose pipe it cannot make, so the pipe lies directly in /dev/shm: every container has that, a pipe takes no
 * room there, and there is no directory that could be missing.
 */
#include "gpuops.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#define PIPES "/dev/shm"
/* PyTorch reads both names and prefers the newer. We set the older, so that a script which sets either one wins. */
#define DUMP "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"
#define NEWER_DUMP "TORCH_FR_DUMP_TEMP_FILE"
#define PIPE "TORCH_NCCL_DEBUG_INFO_PIPE_FILE"

enum { PATIENCE_MS = 2000, LEAST_FREE_INODES = 1024 };

static const char *root;
static unsigned long long least_free_mb;
static char directory[MAX_VALUE], pipes[64];
static bool own_pipe;

void flight_register(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (!strncmp(argv[i], "flight-root=", strlen("flight-root=")))
            root = strdup(strchr(argv[i], '=') + 1);
        sscanf(argv[i], "flight-min-free-mb=%llu", &least_free_mb);
    }
}

/* In a child, since a file server that does not answer must not hold up a job that never asked for this. */
static void make_directory(spank_t spank, uint32_t job, uint32_t step)
{
    int ends[2];
    pid_t child;

    if (pipe(ends) != 0)
        return;
    if ((child = fork()) == 0) {
        bool made = !dumps_nearly_full(root, least_free_mb) && dumps_make_in_root(root, spank, job, step, directory);

        _exit(made && write(ends[1], directory, strlen(directory)) < 0);
    }
    close(ends[1]);
    if (child > 0) {
        bool in_time = poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, PATIENCE_MS) > 0;

        if (!in_time || read(ends[0], directory, sizeof directory - 1) <= 0)
            *directory = '\0';
        kill(child, SIGKILL);
        waitpid(child, NULL, in_time ? 0 : WNOHANG);
    }
    close(ends[0]);
}

void flight_prepare(spank_t spank, uint32_t job, uint32_t step)
{
    char value[MAX_VALUE];

    if (!root || job_variable(spank, DUMP, value) || job_variable(spank, NEWER_DUMP, value))
        return;
    own_pipe = job_variable(spank, PIPE, value);
    snprintf(pipes, sizeof pipes, PIPES "/gpuops-%u.%u-", job, step);
    make_directory(spank, job, step);
}

static bool pipes_can_be_made(void)
{
    struct statvfs space;

    return access(PIPES, W_OK | X_OK) == 0 && statvfs(PIPES, &space) == 0 &&
           (!space.f_files || space.f_favail > LEAST_FREE_INODES);
}

/* By now the task is in its container, and sees what PyTorch will. */
void flight_plan(spank_t spank)
{
    char host[256] = "", value[MAX_VALUE + 512];
    unsigned long long token;
    uint32_t task = 0;

    if (!*directory || access(directory, W_OK | X_OK) != 0)
        return;
    spank_get_item(spank, S_TASK_GLOBAL_ID, &task);
    gethostname(host, sizeof host - 1);
    snprintf(value, sizeof value, "%s/%s.task%u.rank_", directory, host, task);
    variables_plan(DUMP, value);
    /* A name that another user could guess and take first would end the job. */
    if (!own_pipe && pipes_can_be_made() && getrandom(&token, sizeof token, GRND_NONBLOCK) == sizeof token) {
        snprintf(value, sizeof value, "%s%llx-", pipes, token);
        variables_plan(PIPE, value);
    }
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
