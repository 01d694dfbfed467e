/*
 * Reads a task's command and its shell scripts for signs that Flight Recorder's pipe could end the job. Programs that
 * run side by side have the same ranks and so the same pipes, and PyTorch aborts when two make one at the same moment.
 * This is no shell parser. A false alarm costs only the pipe, so what cannot be judged counts as one.
 */
#include "task_command.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 256 * 1024, MAX_DEPTH = 3 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* Where a command starts, and the directory of its program. */
#define COMMAND "(^|[;|(]|\\b(do|then|exec|time)\\s|\\s-\\w*c\\s)\\s*(\\S*/)?"

/* Blanked out in this order, before the signs are looked for. */
static const char *const HARMLESS[] = {
    "^\\s*#.*",
    "\\\\\n",
    "[<>]&|&>",
    COMMAND "(nvidia-smi|dcgmi) [^;&|]*&([ \r]|$)",
    "[^&]&[[:space:];]*(\\w+=\\$![[:space:];]*)?wait\\b", /* one program, while the shell takes signals */
    COMMAND "(source|\\.)\\s+\\S+\\.sh\\b",               /* settings, such as those of conda */
};

static const char *const SIGNS[] = {
    "(^|[^&|])&([^&]|$)",
    "(" COMMAND "|&\\s*)(parallel|ray)\\s",
    "\\bxargs\\s[^|;]*(-\\w*P|--max-procs)",
    "(--no-mount[= ]+|_NO_MOUNT=)\\S*\\bdev\\b", /* Apptainer then has no /dev/shm */
};

static const char SCRIPT_NAME[] = "[^[:space:]\"';&|()<>=]+\\.sh\\b", SHELL_SCRIPT[] = "\\`#!.*sh\\b";

/* Finds the next match from `at->rm_eo` on. */
static bool next(const char *pattern, const char *text, regmatch_t *at)
{
    regex_t compiled;
    bool found;

    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        abort();
    *at = (regmatch_t){at->rm_eo, (regoff_t)strlen(text)};
    found = regexec(&compiled, text, 1, at, REG_STARTEND) == 0;
    regfree(&compiled);
    return found;
}

static bool has(const char *pattern, const char *text)
{
    return next(pattern, text, &(regmatch_t){0, 0});
}

static bool script_allows(const char *path, int depth);

static bool text_allows(char *text, int depth)
{
    for (size_t i = 0; i < COUNT(HARMLESS); i++)
        for (regmatch_t at = {0, 0}; next(HARMLESS[i], text, &at);)
            memset(text + at.rm_so, ' ', at.rm_eo - at.rm_so);
    for (size_t i = 0; i < COUNT(SIGNS); i++)
        if (has(SIGNS[i], text))
            return false;
    for (regmatch_t at = {0, 0}; depth < MAX_DEPTH && next(SCRIPT_NAME, text, &at);)
        if (!script_allows(strndup(text + at.rm_so, at.rm_eo - at.rm_so), depth + 1))
            return false;
    return true;
}

/* True as well for a file that is missing, or is no shell script. */
static bool script_allows(const char *path, int depth)
{
    char *text = calloc(MAX_SCRIPT_BYTES + 1, 1);
    struct stat status;
    ssize_t size;
    int file;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (file = open(path, O_RDONLY)) < 0)
        return true;
    size = read(file, text, MAX_SCRIPT_BYTES);
    close(file);
    if (!has("\\.sh$", path) && !has(SHELL_SCRIPT, text))
        return true;
    return size == status.st_size && text_allows(text, depth);
}

/* For a child that ends straight afterwards: it frees nothing, and aborts when it is out of memory. */
bool task_command_allows_pipe(int argc, char **argv)
{
    char *line;
    size_t size;
    FILE *joined = open_memstream(&line, &size);

    for (int i = 0; i < argc; i++) {
        bool may_be_script = i == 0 || has("sh$", argv[i - 1]) || has("\\.sh$", argv[i]);

        if (may_be_script && !script_allows(argv[i], 1))
            return false;
        fprintf(joined, "%s ", argv[i]);
    }
    fclose(joined);
    return text_allows(line, 0);
}
