/* shell_commands.c is for a child that ends straight afterwards. It frees nothing. */
#ifndef SHELL_COMMANDS_H
#define SHELL_COMMANDS_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

#define CLOSING_KEYWORDS "} done esac fi"

enum ending { ENDS_LIST, ENDS_JOINED /* && or || */, ENDS_PIPED, ENDS_IN_BACKGROUND };

struct command {
    char **words; /* without quotes, redirections and opening keywords; ends with NULL; nothing is expanded */
    enum ending ending;
    struct command *next;
};

/*
 * Lists the simple commands in order, a substitution's before the command that holds it. A subshell ends with the
 * command "}", and a function begins with "function NAME". Returns false for a text that it cannot follow.
 */
bool shell_commands_split(const char *text, struct command **first);

/* Whether the word is like one of the wildcard patterns, which are separated by spaces. */
bool shell_word_is(const char *word, const char *patterns);

#pragma GCC visibility pop

#endif
