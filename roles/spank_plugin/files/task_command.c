/*
 * Reads a task's command and its scripts for signs that Flight Recorder's pipe could end the job. Programs that run
 * side by side have the same ranks and so the same pipes, and PyTorch aborts when two make one at the same moment.
 * This is no parser. A false alarm costs only the pipe, so shell commands that cannot be read count as a sign.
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
#define COMMENT "^[ \t]*#.*"
#define BETWEEN_WORDS " \t\r\n\"'`;&|()<>="

/* Blanked out in this order, before the signs are looked for. */
static const char *const HARMLESS[] = {
    COMMENT,
    "\\\\\n",
    "[<>]&|&>",
    WORD "(nvidia-smi|dcgmi) [^;&|)`]*&([ \r]|$)",
    /* One program in the background, while the shell takes signals. */
    "[^&]&[[:space:];]*(\\w+=\"?\\$!\"?[[:space:];]*)?wait([ \r;]|$)",
};

static const char *const SIGNS[] = {
    "(^|[^&|])&([^&]|$)",
    WORD "xargs [^|;&]*(-\\w*P|--max-procs)",
    WORD "parallel( [^|;&]*)? (-j|--jobs|-a |:::|<)|\\| *parallel\\b",
    WORD "ray +start\\b",
    "(vllm|sglang)[^|;&]* --?(data[-_]parallel[-_]size|dp|dp[-_]size)[ =]",
    WORD "(apptainer|singularity) +shell\\b",
    "(--no-mount[= ]+|_NO_MOUNT=)\\S*\\bdev\\b", /* Apptainer then has no /dev/shm */
};

/* Settings, such as those of conda. */
#define SOURCED "(^|[;&|]| -\\w*c |\\b(then|else|do) )[ \t\"']*(source|\\.) [^;&|]+"

#define PYTHON_SIGNS \
    "\\b(Popen|Pool|ProcessPoolExecutor|Parallel)\\(|\\bProcess\\([[:space:]]*target|create_subprocess_|" \
    "os\\.system\\(.*[^&>]&[^&]|^[ \t]*(import|from) ray\\b"
#define PYTHON_RUNS_PROGRAMS "\\b(subprocess\\.\\w+|os\\.system)\\("
#define PYTHON_THREADS "\\bThread(Pool\\w*)?\\("

enum language { UNKNOWN, SHELL, PYTHON };

static const char *const SHELL_NAMES[] = {"*.sh", "*.bash", "*.slurm", "*.sbatch"};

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

static enum language language_by_name(const char *word)
{
    for (size_t i = 0; i < COUNT(SHELL_NAMES); i++)
        if (fnmatch(SHELL_NAMES[i], word, 0) == 0)
            return SHELL;
    return fnmatch("*.py", word, 0) == 0 ? PYTHON : UNKNOWN;
}

static bool script_allows(const char *path, enum language language);

static bool shell_allows(char *text)
{
    char *rest;

    for (size_t i = 0; i < COUNT(HARMLESS); i++)
        blank_out(HARMLESS[i], text);
    for (size_t i = 0; i < COUNT(SIGNS); i++)
        if (has(SIGNS[i], text))
            return false;
    blank_out(SOURCED, text);
    for (char *word = strtok_r(text, BETWEEN_WORDS, &rest); word; word = strtok_r(NULL, BETWEEN_WORDS, &rest))
        if (language_by_name(word) != UNKNOWN && !script_allows(word, language_by_name(word)))
            return false;
    return true;
}

static bool python_allows(char *text)
{
    blank_out(COMMENT, text);
    return !has(PYTHON_SIGNS, text) && !(has(PYTHON_RUNS_PROGRAMS, text) && has(PYTHON_THREADS, text));
}

/* Any other program that cannot be read is taken to be one program, as a compiled one is. */
static bool script_allows(const char *path, enum language language)
{
    static struct stat seen[MAX_SCRIPTS];
    static int count;
    struct stat status;
    ssize_t size;
    char *text;
    int file;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return language != SHELL;
    for (int i = 0; i < count; i++)
        if (seen[i].st_dev == status.st_dev && seen[i].st_ino == status.st_ino)
            return true;
    if ((file = open(path, O_RDONLY)) < 0)
        return language != SHELL;
    if (count == MAX_SCRIPTS || !(text = calloc(MAX_SCRIPT_BYTES + 1, 1)))
        return false;
    seen[count++] = status;
    size = read(file, text, MAX_SCRIPT_BYTES);
    close(file);
    if (language == UNKNOWN)
        language = has("\\`#!.*python", text) ? PYTHON : has("\\`#!.*sh\\b", text) ? SHELL : UNKNOWN;
    if (language == UNKNOWN)
        return true;
    return size == status.st_size && (language == SHELL ? shell_allows(text) : python_allows(text));
}

/* For a child that ends straight afterwards: it frees nothing, and exits when it is out of memory. */
bool task_command_allows_pipe(int argc, char **argv)
{
    regex_t shell = compiled("(^|/)(ba|da|k|z|t?c|fi)?sh$");
    bool follows_shell = false;
    char *line;
    size_t size;
    FILE *joined = open_memstream(&line, &size);

    if (!joined)
        return false;
    for (int i = 0; i < argc; i++) {
        bool is_option = *argv[i] == '-' || !strcmp(argv[i], "pipefail");
        bool is_shells_script = follows_shell && !is_option;
        enum language language = is_shells_script ? SHELL : language_by_name(argv[i]);

        if ((i == 0 || is_shells_script || language == PYTHON) && !script_allows(argv[i], language))
            return false;
        if (!is_option)
            follows_shell = regexec(&shell, argv[i], 0, NULL, 0) == 0;
        else if (argv[i][1] != '-' && strchr(argv[i], 'c')) /* what follows is a command, and may be any program */
            follows_shell = false;
        fprintf(joined, "%s ", argv[i]);
    }
    /* A shell without a script runs whatever is typed. */
    return !follows_shell && fclose(joined) == 0 && shell_allows(line);
}
