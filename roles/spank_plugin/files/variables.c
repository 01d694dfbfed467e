/*
 * A step inherits the variables of its batch script, and a job those of the job that submitted it. To tell what we
 * set there from what the user set, GPUOPS_APPLIED lists NAME:HASH for each of ours.
 */
#include "gpuops.h"

#define MARKER "GPUOPS_APPLIED"

enum { MAX_VARIABLES = 128 };

static struct {
    char *name, *value;
} planned[MAX_VARIABLES];
static int planned_count;

const char *job_variable(spank_t spank, const char *name, char value[MAX_VALUE])
{
    spank_err_t status = spank_getenv(spank, name, value, MAX_VALUE);

    if (status == ESPANK_NOSPACE)
        value[MAX_VALUE - 1] = '\0';
    return status == ESPANK_SUCCESS || status == ESPANK_NOSPACE ? value : NULL;
}

static uint32_t hash(const char *text)
{
    uint32_t sum = 2166136261u; /* FNV-1a */

    while (*text)
        sum = (sum ^ (unsigned char)*text++) * 16777619u;
    return sum;
}

void variables_forget_inherited(spank_t spank)
{
    char marker[MAX_VALUE], value[MAX_VALUE], *rest;

    if (!job_variable(spank, MARKER, marker))
        return;
    for (char *name = strtok_r(marker, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        char *colon = strchr(name, ':');

        if (!colon)
            continue;
        *colon = '\0';
        if (job_variable(spank, name, value) && hash(value) == strtoul(colon + 1, NULL, 16))
            spank_unsetenv(spank, name);
    }
    spank_unsetenv(spank, MARKER);
}

void variables_plan(const char *name, const char *value)
{
    if (planned_count < MAX_VARIABLES && (planned[planned_count].name = strdup(name)) &&
        (planned[planned_count].value = strdup(value)))
        planned_count++;
}

/* Asked before an image's variables are laid over the job's, so only the user's own values win. */
void variables_plan_unless_set(spank_t spank, const char *name, const char *value)
{
    char current[MAX_VALUE];

    if (!job_variable(spank, name, current))
        variables_plan(name, value);
}

void variables_apply(spank_t spank)
{
    char marker[MAX_VALUE] = "";

    for (int i = 0; i < planned_count; i++) {
        size_t used = strlen(marker);

        spank_setenv(spank, planned[i].name, planned[i].value, 1);
        snprintf(marker + used, sizeof marker - used, "%s%s:%x", used ? "," : "", planned[i].name,
                 hash(planned[i].value));
    }
    if (*marker)
        spank_setenv(spank, MARKER, marker, 1);
}
