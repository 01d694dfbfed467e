/*
 * Reads a task's command and its shell scripts for signs that Flight Recorder's pipe could end the job. Programs that
 * run side by side have the same ranks and so the same pipes, and PyTorch aborts when two make one at the same moment.
 * This is no shell parser. A false alarm costs only the pipe, so what is too large to judge counts as one.
 */
#include "task_command.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 256 * 1024, MAX_SCRIPTS = 32 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define WORD "(^|[ \t;&|(/])"
#define BETWEEN_WORDS " \t\r\n\"'`;&|()<>="

/* Blanked out in this order, before the signs are looked for. */
static const char *const HARMLESS[] = {
    "^[ \t]*#.*",
    "\\\\\n",
    "[<>]&|&>",
    WORD "(nvidia-smi|dcgmi) [^;&|)`]*&([ \r]|$)",
    /* One program in the background, while the shell takes signals. */
    "[^&]&[[:space:];]*(\\w+=\"?\\$!\"?[[:space:];]*)?wait([ \r;]|$)",
    /* Settings, such as those of conda. */
    "(^|[ \t;])(source|\\.) +[^[:space:];&|]+",
};

static const char *const SIGNS[] = {
    "(^|[^&|])&([^&]|$)",
    WORD "xargs [^|;&]*(-\\w*P|--max-procs)",
    WORD "parallel( [^|;&]*)? (-j|--jobs|-a |:::|<)|\\| *parallel\\b",
    WORD "ray +start\\b",
    "(--no-mount[= ]+|_NO_MOUNT=)\\S*\\bdev\\b", /* Apptainer then has no /dev/shm */
};

static const char *const SCRIPT_NAMES[] = {"*.sh", "*.bash", "*.slurm", "*.sbatch"};

static regex_t compiled(const char *pattern)
{
    regex_t result;

    if (regcomp(&result, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        _exit(1);
    return result;
}

static bool has(const char *pattern, const char *text)
{
    regex_t wanted = compiled(pattern);

    return regexec(&wanted, text, 0, NULL, 0) == 0;
}

static void blank_out(const char *pattern, char *text)
{
    regex_t wanted = compiled(pattern);
    regoff_t end = strlen(text);

    for (regmatch_t at = {0, end}; regexec(&wanted, text, 1, &at, REG_STARTEND) == 0; at = (regmatch_t){at.rm_eo, end})
        memset(text + at.rm_so, ' ', at.rm_eo - at.rm_so);
}

static bool is_named_as_script(const char *word)
{
    for (size_t i = 0; i < COUNT(SCRIPT_NAMES); i++)
        if (fnmatch(SCRIPT_NAMES[i], word, 0) == 0)
            return true;
    return false;
}

static bool script_allows(const char *path, bool surely_shell);

static bool text_allows(char *text)
{
    char *rest;

    for (size_t i = 0; i < COUNT(HARMLESS); i++)
        blank_out(HARMLESS[i], text);
    for (size_t i = 0; i < COUNT(SIGNS); i++)
        if (has(SIGNS[i], text))
            return false;
    for (char *word = strtok_r(text, BETWEEN_WORDS, &rest); word; word = strtok_r(NULL, BETWEEN_WORDS, &rest))
        if (is_named_as_script(word) && !script_allows(word, true))
            return false;
    return true;
}

/* True as well for a file that is missing, or is no shell script. */
static bool script_allows(const char *path, bool surely_shell)
{
    static struct stat seen[MAX_SCRIPTS];
    static int count;
    struct stat status;
    ssize_t size;
    char *text;
    int file;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    for (int i = 0; i < count; i++)
        if (seen[i].st_dev == status.st_dev && seen[i].st_ino == status.st_ino)
            return true;
    if ((file = open(path, O_RDONLY)) < 0)
        return true;
    if (count == MAX_SCRIPTS || !(text = calloc(MAX_SCRIPT_BYTES + 1, 1)))
        return false;
    seen[count++] = status;
    size = read(file, text, MAX_SCRIPT_BYTES);
    close(file);
    if (!surely_shell && !has("\\`#!.*sh\\b", text))
        return true;
    return size == status.st_size && text_allows(text);
}

/* For a child that ends straight afterwards: it frees nothing, and exits when it is out of memory. */
bool task_command_allows_pipe(int argc, char **argv)
{
    regex_t shell = compiled("(^|/)(ba|da|k|z)?sh$");
    bool follows_shell = false;
    char *line;
    size_t size;
    FILE *joined = open_memstream(&line, &size);

    if (!joined)
        return false;
    for (int i = 0; i < argc; i++) {
        bool surely_shell = follows_shell || is_named_as_script(argv[i]);

        if ((i == 0 || surely_shell) && !script_allows(argv[i], surely_shell))
            return false;
        if (*argv[i] != '-')
            follows_shell = regexec(&shell, argv[i], 0, NULL, 0) == 0;
        else if (argv[i][1] != '-' && strchr(argv[i], 'c')) /* what follows is a command, and may be any program */
            follows_shell = false;
        fprintf(joined, "%s ", argv[i]);
    }
    return fclose(joined) == 0 && text_allows(line);
}
