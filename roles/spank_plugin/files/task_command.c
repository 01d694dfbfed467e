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

enum { MAX_SCRIPT_BYTES = 256 * 1024, MAX_SCRIPTS = 32, MAX_WORDS = 256 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ALL(array) array, COUNT(array)
#define WORD "(^|[ \t;&|(/])"
#define COMMENT "^(\xef\xbb\xbf)?[ \t]*#.*"
#define BETWEEN_COMMANDS "\n;&|(`"
#define BETWEEN_WORDS " \t\r\"')<>"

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
    "(vllm|sglang)[^|;&]* --?(data[-_]parallel[-_]size|dp|dp[-_]size)[ =]+([^ =1]|1[0-9])",
    WORD "(apptainer|singularity) +(shell\\b|.*[ /](ba|z)?sh *$)",
    "(--no-mount[= ]+|_NO_MOUNT=)\\S*\\bdev\\b", /* Apptainer then has no /dev/shm */
};

#define PYTHON_RUNS_PROGRAMS "\\b(subprocess\\.(run|call|check_\\w+)|os\\.system)\\b"
#define PYTHON_THREADS "\\bThread(Pool\\w*)?\\("

static const char *const PYTHON_SIGNS[] = {
    "\\b(Popen|Pool|ProcessPoolExecutor|Parallel)\\(|\\bcreate_subprocess_",
    "\\bProcess\\([[:space:]]*target",
    PYTHON_RUNS_PROGRAMS ".*[^&>|]&[^&>]",
    "^[ \t]*(import|from) ray\\b",
};

enum language { UNKNOWN, SHELL, PYTHON };

static const char *const SHELL_SCRIPTS[] = {"*.sh", "*.bash", "*.slurm", "*.sbatch"};
static const char *const SHELLS[] = {"sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish"};
static const char *const BEFORE_A_PROGRAM[] = {
    "*=*", "-*", "[{!]", "if", "then", "else", "do", "while", "env", "exec", "nohup", "time",
};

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

static bool has_any(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (has(patterns[i], text))
            return true;
    return false;
}

static bool is_like_any(const char *const *patterns, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], word, 0) == 0)
            return true;
    return false;
}

static enum language language_by_name(const char *word)
{
    return is_like_any(ALL(SHELL_SCRIPTS), word) ? SHELL : fnmatch("*.py", word, 0) == 0 ? PYTHON : UNKNOWN;
}

/* The name comes first, since a lookup for every word would load a file server at each task's start. */
static bool is_existing_script(const char *word)
{
    return language_by_name(word) != UNKNOWN && access(word, F_OK) == 0;
}

static bool is_shell(const char *word)
{
    const char *slash = strrchr(word, '/');

    return is_like_any(ALL(SHELLS), slash ? slash + 1 : word);
}

static bool shell_allows(char *text);

static bool python_allows(char *text)
{
    blank_out(COMMENT, text);
    return !has_any(ALL(PYTHON_SIGNS), text) && !(has(PYTHON_RUNS_PROGRAMS, text) && has(PYTHON_THREADS, text));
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

/* A script that a command only mentions, as cp does, need not exist. One that it runs must. */
static bool command_allows(int count, char **words)
{
    bool is_program = true, follows_shell = false, needs_script = false;

    for (char **next = words; next < words + count; next++) {
        char *word = *next;
        bool is_script = is_existing_script(word);
        bool is_path = strpbrk(word, "/$") || language_by_name(word) != UNKNOWN;

        if (!is_script && strpbrk(word, BETWEEN_COMMANDS " ")) { /* commands in one argument, as after sh -c */
            if (!shell_allows(word))
                return false;
            is_program = follows_shell = needs_script = false;
        } else if (follows_shell && *word == '-') {
            if (word[1] != '-' && strchr(word, 'c')) { /* what follows is a command, and may be any program */
                is_program = true;
                follows_shell = needs_script = false;
            }
        } else if (follows_shell && (is_path || access(word, F_OK) == 0)) {
            if (!script_allows(word, SHELL))
                return false;
            follows_shell = needs_script = false;
        } else if (is_program && (!strcmp(word, "source") || !strcmp(word, "."))) {
            return true; /* settings, such as those of conda */
        } else {
            bool runs = is_program && (is_script || !is_like_any(ALL(BEFORE_A_PROGRAM), word));
            char *value = is_script || !strchr(word, '=') ? word : strchr(word, '=') + 1;

            if ((runs ? is_path : is_existing_script(value)) && !script_allows(value, language_by_name(value)))
                return false;
            follows_shell |= is_shell(word) && !strchr(word, '=');
            needs_script |= runs && follows_shell; /* or else it runs whatever is typed */
            is_program &= !runs;
        }
    }
    return !needs_script;
}

static bool is_without_signs(char *text)
{
    for (size_t i = 0; i < COUNT(HARMLESS); i++)
        blank_out(HARMLESS[i], text);
    return !has_any(ALL(SIGNS), text) && python_allows(text);
}

static bool shell_allows(char *text)
{
    char *commands, *rest, *words[MAX_WORDS];

    if (!is_without_signs(text))
        return false;
    for (char *line = strtok_r(text, BETWEEN_COMMANDS, &commands); line;
         line = strtok_r(NULL, BETWEEN_COMMANDS, &commands)) {
        int count = 0;

        while (count < MAX_WORDS && (words[count] = strtok_r(count ? NULL : line, BETWEEN_WORDS, &rest)))
            count++;
        if (!command_allows(count, words))
            return false;
    }
    return true;
}

/* For a child that ends straight afterwards: it frees nothing, changes argv, and exits when it is out of memory. */
bool task_command_allows_pipe(int argc, char **argv)
{
    char *line;
    size_t size;
    FILE *joined = open_memstream(&line, &size);

    for (int i = 0; joined && i < argc; i++)
        fprintf(joined, "%s ", argv[i]);
    return joined && fclose(joined) == 0 && is_without_signs(line) && command_allows(argc, argv);
}
