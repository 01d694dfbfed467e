/*
 * Scripts add to LD_LIBRARY_PATH, and images replace it, so it cannot be treated as the other variables are.
 * GPUOPS_LIBRARIES names the directory that we added, for a job that inherits it and must not have it.
 */
#include "gpuops.h"

#define NAME "LD_LIBRARY_PATH"
#define MARKER "GPUOPS_LIBRARIES"

enum { MAX_PATH_LIST = 131072 }; /* the kernel's limit for one variable */

static const char *planned;

void library_path_plan(const char *directory)
{
    planned = directory;
}

static char *find(char *list, const char *directory)
{
    size_t length = strlen(directory);

    for (char *at = list; length && (at = strstr(at, directory)); at++)
        if ((at == list || at[-1] == ':') && (at[length] == ':' || !at[length]))
            return at;
    return NULL;
}

static void take_out(spank_t spank, char *list, const char *directory)
{
    char *at = find(list, directory), *rest;

    if (!at)
        return;
    rest = at + strlen(directory);
    /* An empty entry would stand for the working directory. */
    if (*rest)
        memmove(at, rest + 1, strlen(rest));
    else
        *(at == list ? at : at - 1) = '\0';
    if (*list)
        spank_setenv(spank, NAME, list, 1);
    else
        spank_unsetenv(spank, NAME);
}

void library_path_apply(spank_t spank)
{
    static char list[MAX_PATH_LIST], joined[MAX_PATH_LIST + MAX_VALUE];
    char inherited[MAX_VALUE];

    if (spank_getenv(spank, NAME, list, sizeof list) == ESPANK_NOSPACE)
        return;
    if (!planned && job_variable(spank, MARKER, inherited)) {
        take_out(spank, list, inherited);
        spank_unsetenv(spank, MARKER);
    }
    /* If it is there already, the order is the user's. */
    if (planned && !find(list, planned)) {
        snprintf(joined, sizeof joined, "%s%s%s", planned, *list ? ":" : "", list);
        spank_setenv(spank, NAME, joined, 1);
        spank_setenv(spank, MARKER, planned, 1);
    }
}
