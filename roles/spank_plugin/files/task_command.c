/*
 * Decides whether a task runs one distributed PyTorch program at a time. Programs that run side by side have the same
 * ranks and so the same Flight Recorder pipes, and PyTorch aborts when two make one at the same moment. Every command
 * must therefore be one that we know.
 */
#include "task_command.h"
#include "known_commands.h"
#include "python_source.h"
#include "shell_commands.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 256 * 1024, MAX_SCRIPTS = 32 };

enum kind { UNKNOWN, NO_PYTORCH, ONE_PROGRAM };

static bool is_one_rank, has_seen_program, has_left_directory;
static void *functions;

static enum kind kind_of_command(char **words);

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

/* Puts in the variables that scripts leave alone. NULL if it cannot be told where the path leads. */
static const char *located(const char *path)
{
    static char whole[PATH_MAX];
    size_t size = strcspn(path, "/");
    const char *top = strndup(path, size);

    if (is(top, "~ $HOME ${HOME}"))
        top = getenv("HOME");
    else if (is(top, "$SLURM_SUBMIT_DIR ${SLURM_SUBMIT_DIR}"))
        top = getenv("SLURM_SUBMIT_DIR");
    else if (is(top, "$PWD ${PWD}"))
        top = ".";
    if (!top || snprintf(whole, sizeof whole, "%s%s", top, path + size) >= PATH_MAX)
        return NULL;
    return *whole == '/' || !has_left_directory ? whole : NULL;
}

static bool is_tasks_directory(const char *path)
{
    struct stat here, there;

    return path && (path = located(path)) && stat(path, &there) == 0 && stat(".", &here) == 0 &&
           here.st_dev == there.st_dev && here.st_ino == there.st_ino;
}

/* NULL if it cannot be read. Of binary data, or past the limits, nothing can be said, so the process ends. */
static char *read_script(const char *path)
{
    static int count;
    struct stat status;
    char *text;
    int file;

    if (!(path = located(path)) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (file = open(path, O_RDONLY)) < 0)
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
    return source && python_starts_programs_at_once(source) ? UNKNOWN : ONE_PROGRAM;
}

static enum kind kind_of_python_source(char *source)
{
    return is_one_rank || (source && python_spawns_its_ranks(source)) ? kind_of_rank(source) : UNKNOWN;
}

static enum kind kind_of_launcher(char **arguments)
{
    for (; *arguments; arguments++)
        if (is(*arguments, "--no[-_]python --autotuning* " ENGINES) ||
            (is(*arguments, "*.py") && kind_of_rank(read_script(*arguments)) == UNKNOWN))
            return UNKNOWN;
    return ONE_PROGRAM;
}

static enum kind kind_of_module(char **words)
{
    if (is(*words, SETTING_UP_MODULES))
        return NO_PYTORCH;
    if (is(*words, LAUNCHER_MODULES))
        return kind_of_launcher(words + 1);
    return is(*words, ENGINES) ? UNKNOWN : kind_of_python_source(NULL);
}

static enum kind kind_of_python(char **arguments)
{
    while (is(*arguments, "-[BEIOSsu] -[WX]*"))
        arguments += is(*arguments, "-[WX]") && arguments[1] ? 2 : 1;
    if (is(*arguments, "-V --version"))
        return NO_PYTORCH;
    if (is(*arguments, "-m"))
        return kind_of_module(arguments + 1);
    if (is(*arguments, "-c") && is(arguments[1], "[!$]*"))
        return python_only_looks_up(arguments[1]) ? NO_PYTORCH : kind_of_python_source(arguments[1]);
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
            return is(*words, "wait") && !is(words[1], "-*") && command->ending != ENDS_IN_BACKGROUND;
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
        in_list = (in_list || is_program) && (command->ending == ENDS_PIPED || command->ending == ENDS_JOINED);
        /* Up to the list's end, since a substitution's commands come between those of a pipeline. */
        in_pipeline = in_list && (in_pipeline || command->ending == ENDS_PIPED);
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
    char *text = strchr(path, '/') && !is(file_name(path), ENGINES) ? read_script(path) : NULL;
    const char *first_line = text ? strndup(text, strcspn(text, "\r\n")) : NULL;

    if (is(first_line, "#!*python*"))
        return kind_of_python_source(text);
    if (is(first_line, "#!*") && !is(first_line, "#!*bash* #!*/dash* #!*/sh* #!*/env?sh"))
        return UNKNOWN;
    return kind_of_shell_text(text);
}

static enum kind kind_of_wrapped(const struct wrapper *wrapper, char **arguments)
{
    for (; is(*arguments, "-*"); arguments++) {
        if (is(*arguments, wrapper->options_with_value) && arguments[1])
            arguments++;
        else if (!is(*arguments, wrapper->flags) && !is(*arguments, "-- --*=*"))
            return UNKNOWN;
    }
    for (int i = 0; i < wrapper->operands && *arguments; i++)
        arguments++;
    return kind_of_command(arguments);
}

/* Apptainer's container then has no /dev/shm. */
static bool has_option_without_dev(char **words)
{
    for (; *words; words++)
        if (is(*words, "--no-mount") ? is(words[1], "*dev* *$*") : is(*words, "--no-mount=*dev* *_NO_MOUNT=*dev*"))
            return true;
    return false;
}

/* The name by which the lists know it. A project's own bin/test is not the utility, and so keeps its path. */
static const char *program_name(const char *word)
{
    const char *installed_in = is(file_name(word), UTILITIES) ? SYSTEM_PROGRAMS : "*/bin/*";

    return is(word, installed_in) ? file_name(word) : word;
}

static bool is_utility(const char *name, char **arguments)
{
    if (is(name, TOOLS))
        return is(*arguments, SETTING_UP) || (is(*arguments, "shell") && is(arguments[1], "hook"));
    if (is(name, "find"))
        while (*arguments && !is(*arguments, "-exec* -ok*"))
            arguments++;
    return is(name, UTILITIES) || (is(name, "find xargs") && !*arguments);
}

static enum kind kind_of_command(char **words)
{
    const char *name;

    if (has_option_without_dev(words))
        return UNKNOWN;
    if (!*(words = after_assignments(words)))
        return NO_PYTORCH;
    name = program_name(*words);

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
    if (is(name, "cd pushd popd")) {
        has_left_directory |= !is_tasks_directory(words[1]);
        return NO_PYTORCH;
    }
    if (is(name, "trap"))
        return is(words[1], "[!-]*") ? kind_of_shell_text(words[1]) : NO_PYTORCH;
    if (is(name, "eval"))
        return is(words[1], "$(*conda*hook*) $(*mamba*hook*)") ? NO_PYTORCH : UNKNOWN;
    for (const struct wrapper *each = WRAPPERS; each < WRAPPERS + sizeof WRAPPERS / sizeof *WRAPPERS; each++)
        if (is(name, each->names) && (!each->subcommand || is(words[1], each->subcommand)))
            return kind_of_wrapped(each, words + (each->subcommand ? 2 : 1));
    return is_utility(name, words + 1) ? NO_PYTORCH : kind_of_executable(*words);
}

bool task_command_allows_pipe(char **argv, bool task_is_one_rank)
{
    is_one_rank = task_is_one_rank;
    return kind_of_command(argv) != UNKNOWN;
}
