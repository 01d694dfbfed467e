/* What a Python script's text shows of the programs that it starts. The modules that it imports are not read. */
#include "python_source.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

#define RUNS_PROGRAMS "\\b(subprocess\\.(run|call|check_\\w+)|os\\.system)\\b"
#define STARTS_PROGRAMS_AT_ONCE \
    "\\b(Popen|Pool|ProcessPoolExecutor|Parallel)\\(|\\bcreate_subprocess_|" \
    "\\bProcess\\([[:space:]]*target|" RUNS_PROGRAMS ".*[^&>|]&[^&>]|" \
    "^[ \t]*(import|from) (ray|vllm|sglang|lmdeploy)\\b"
#define PLAIN_IMPORTS "\\bimport( *,? *(os|sys|json|random|site|socket|sysconfig|torch|transformers)\\b)+ *(;|$)"

static bool find(const char *pattern, const char *text, regmatch_t *where)
{
    regex_t wanted;
    int status;

    if (regcomp(&wanted, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        _exit(1);
    if ((status = regexec(&wanted, text, where != NULL, where, 0)) != 0 && status != REG_NOMATCH)
        _exit(1);
    regfree(&wanted);
    return status == 0;
}

static bool has(const char *pattern, const char *text)
{
    return find(pattern, text, NULL);
}

bool python_starts_programs_at_once(char *source)
{
    for (char *line = source; *(line += strspn(line, " \t\n")); line += strcspn(line, "\n"))
        if (*line == '#')
            memset(line, ' ', strcspn(line, "\n"));
    return has(STARTS_PROGRAMS_AT_ONCE, source) ||
           (has(RUNS_PROGRAMS, source) && has("\\bThread(Pool\\w*)?\\(", source));
}

/* Hydra and Optuna can run such a script several times at once. */
bool python_spawns_its_ranks(const char *source)
{
    return has("\\b(mp|multiprocessing)\\.spawn\\(", source) && has("\\binit_process_group\\(", source) &&
           !has("\\b(hydra|optuna)\\b", source);
}

bool python_only_looks_up(char *source)
{
    for (regmatch_t at; find(PLAIN_IMPORTS, source, &at);)
        memset(source + at.rm_so, ' ', at.rm_eo - at.rm_so);
    return !has("import|\\b(exec|eval)\\(|\\bos\\.(exec|fork|popen|\\w*spawn|system)|distributed|multiprocessing",
                source);
}
