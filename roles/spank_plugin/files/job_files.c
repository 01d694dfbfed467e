/*
 * The prolog leaves two root-owned files in /run/gpuops/jobs/JOB. "messages" is for the job's standard error.
 * "environment" has lines of the form VERB DEVICE NAME=VALUE:
 *
 *   set -        always
 *   default -    unless the user has set it
 *   libraries -  a directory that goes first in LD_LIBRARY_PATH
 *   each DEVICE  the values of all the devices that the task may open, joined by commas
 *   one DEVICE   the value for one of those devices; a node's tasks take them in turn
 */
#include "gpuops.h"

enum { MAX_GPU_LINES = 256 };

static struct gpu_line {
    char *verb, *device, *name, *value;
} gpu_lines[MAX_GPU_LINES];
static int gpu_line_count;
static char messages[MAX_VALUE];

static FILE *open_job_file(uint32_t job, const char *name, char path[static 64])
{
    snprintf(path, 64, "/run/gpuops/jobs/%u/%s", job, name);
    return fopen(path, "re");
}

void job_files_read(spank_t spank, uint32_t job)
{
    char path[64], text[MAX_VALUE];
    FILE *file = open_job_file(job, "environment", path);

    if (!file)
        return;
    while (fgets(text, sizeof text, file)) {
        struct gpu_line line = {0};

        /* The strings live as long as the step does. */
        if (sscanf(text, "%ms %ms %m[^=]=%m[^\n]", &line.verb, &line.device, &line.name, &line.value) != 4)
            continue;
        if (!strcmp(line.verb, "set"))
            variables_plan(line.name, line.value);
        else if (!strcmp(line.verb, "default"))
            variables_plan_unless_set(spank, line.name, line.value);
        else if (!strcmp(line.verb, "libraries"))
            library_path_plan(line.value);
        else if (gpu_line_count < MAX_GPU_LINES)
            gpu_lines[gpu_line_count++] = line;
    }
    fclose(file);
}

static void choose_for(const struct gpu_line *first, int task)
{
    const char *values[MAX_GPU_LINES];
    char joined[MAX_VALUE] = "";
    int count = 0;

    /* The task's cgroup is in force by now, and access() honours it. */
    for (const struct gpu_line *line = first; line < gpu_lines + gpu_line_count; line++)
        if (!strcmp(line->name, first->name) && access(line->device, R_OK) == 0)
            values[count++] = line->value;
    for (int i = 0; i < count; i++) {
        size_t used = strlen(joined);

        if (!strcmp(first->verb, "each") || i == task % count)
            snprintf(joined + used, sizeof joined - used, "%s%s", used ? "," : "", values[i]);
    }
    if (count)
        variables_plan(first->name, joined);
}

void job_files_choose_gpus(spank_t spank)
{
    int task = 0;

    spank_get_item(spank, S_TASK_ID, &task);
    for (int i = 0; i < gpu_line_count; i++) {
        int earliest = 0;

        while (strcmp(gpu_lines[earliest].name, gpu_lines[i].name))
            earliest++;
        if (earliest == i)
            choose_for(&gpu_lines[i], task);
    }
}

/* Of all the job's tasks on this node, the one that removes the file prints it. */
void job_files_claim_messages(uint32_t job)
{
    char path[64];
    FILE *file = open_job_file(job, "messages", path);

    if (!file)
        return;
    if (unlink(path) == 0)
        messages[fread(messages, 1, sizeof messages - 1, file)] = '\0';
    fclose(file);
}

void job_files_print_messages(void)
{
    char *rest;

    for (char *line = strtok_r(messages, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        dprintf(STDERR_FILENO, "gpuops: %s\n", line);
}
