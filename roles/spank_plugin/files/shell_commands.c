/* Splits a script of sh or bash into its simple commands, without running or expanding anything. */
#include "shell_commands.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WORDS = 2048, MAX_NESTING = 16 };

#define BLANKS " \t\r"
#define AFTER_A_WORD BLANKS "\n;&|()<>"
#define OPENING_KEYWORDS "if then elif else while until do ! {"
#define BLOCKS CLOSING_KEYWORDS " for let test"

struct reader {
    const char *at;
    char *here_document_end;
    bool here_document_expands;
    struct command **tail;
    int nesting;
    bool failed;
};

static void read_commands(struct reader *reader, enum ending at_line_end);
static bool read_expansion(struct reader *reader);

static void *must(void *allocated)
{
    if (!allocated)
        _exit(1);
    return allocated;
}

bool shell_word_is(const char *word, const char *patterns)
{
    char copy[strlen(patterns) + 1], *rest = strcpy(copy, patterns);

    while (rest)
        if (fnmatch(strsep(&rest, " "), word, 0) == 0)
            return true;
    return false;
}

static bool is_at(struct reader *reader, const char *text)
{
    return !strncmp(reader->at, text, strlen(text));
}

static bool take(struct reader *reader, const char *text)
{
    return is_at(reader, text) && (reader->at += strlen(text));
}

static void expect(struct reader *reader, const char *text)
{
    reader->failed |= !take(reader, text);
}

static bool goes_on(struct reader *reader)
{
    return *reader->at && !reader->failed;
}

static void skip_blanks_and_comments(struct reader *reader, const char *blanks)
{
    do {
        reader->at += strspn(reader->at, blanks);
        if (is_at(reader, "#"))
            reader->at += strcspn(reader->at, "\n");
    } while (take(reader, "\\\n") || take(reader, "\\\r\n") || strspn(reader->at, blanks));
}

/* One character of a text that is no command, or one substitution in it. */
static void skip_piece(struct reader *reader)
{
    if (!read_expansion(reader))
        reader->at += is_at(reader, "\\") && reader->at[1] ? 2 : 1;
}

static void skip_brackets(struct reader *reader, char opening, char closing)
{
    int open = 0;

    reader->failed |= ++reader->nesting > MAX_NESTING;
    do {
        open += (*reader->at == opening) - (*reader->at == closing);
        skip_piece(reader);
    } while (open && goes_on(reader));
    reader->nesting--;
    reader->failed |= open != 0;
}

static void skip_arithmetic(struct reader *reader)
{
    reader->at++;
    skip_brackets(reader, '(', ')');
    expect(reader, ")");
}

static void skip_here_document(struct reader *reader)
{
    const char *end = reader->here_document_end;

    reader->here_document_end = NULL;
    while (end && goes_on(reader)) {
        reader->at += strspn(reader->at, "\t");
        if (take(reader, end) && !strcspn(reader->at, "\r\n"))
            end = NULL;
        while (reader->here_document_expands && goes_on(reader) && !is_at(reader, "\n"))
            skip_piece(reader);
        reader->at += strcspn(reader->at, "\n");
        take(reader, "\n");
    }
}

static void read_nested(struct reader *reader, enum ending at_line_end)
{
    reader->failed |= ++reader->nesting > MAX_NESTING;
    read_commands(reader, at_line_end);
    reader->nesting--;
    expect(reader, ")");
}

static void read_backquoted(struct reader *reader)
{
    size_t size = strcspn(reader->at, "`");
    const char *after = reader->at + size;

    reader->at = must(strndup(reader->at, size));
    read_commands(reader, ENDS_JOINED);
    reader->failed |= *reader->at != '\0';
    reader->at = after;
    expect(reader, "`");
}

static bool read_expansion(struct reader *reader)
{
    if (is_at(reader, "$((") && take(reader, "$"))
        skip_arithmetic(reader);
    else if (is_at(reader, "${") && take(reader, "$"))
        skip_brackets(reader, '{', '}');
    else if (take(reader, "$("))
        read_nested(reader, ENDS_JOINED);
    else if (take(reader, "`"))
        read_backquoted(reader);
    else
        return false;
    return true;
}

static char *read_word(struct reader *reader, const char *ends)
{
    char *text, quote = 0;
    size_t size;
    FILE *word = must(open_memstream(&text, &size));

    while (goes_on(reader) && (quote || !strchr(ends, *reader->at))) {
        const char *start = reader->at;

        if (quote ? *start == quote : *start == '"' || *start == '\'') {
            quote = quote ? 0 : *start;
            reader->at++;
        } else if (quote != '\'' && *start == '\\' && start[1]) {
            if (quote && !strchr("$`\"\\\n", start[1]))
                fputc('\\', word);
            if (start[1] != '\n')
                fputc(start[1], word);
            reader->at += 2;
        } else {
            if (quote == '\'' || !read_expansion(reader))
                reader->at++;
            fwrite(start, 1, reader->at - start, word);
        }
    }
    reader->failed |= fclose(word) != 0 || quote;
    return must(text);
}

/* The words of an array or a test, which are no commands but may hold some. */
static void skip_words_until(struct reader *reader, const char *closing, const char *word_ends)
{
    for (;;) {
        skip_blanks_and_comments(reader, BLANKS "\n");
        if (!goes_on(reader) || is_at(reader, closing))
            break;
        read_word(reader, word_ends);
    }
    expect(reader, closing);
}

static void skip_case_pattern(struct reader *reader)
{
    skip_blanks_and_comments(reader, BLANKS "\n");
    if (!is_at(reader, "esac"))
        skip_words_until(reader, ")", BLANKS "\n)");
}

static bool read_process_substitution(struct reader *reader)
{
    if (!take(reader, "<(") && !take(reader, ">("))
        return false;
    read_nested(reader, ENDS_IN_BACKGROUND);
    return true;
}

static bool read_redirection(struct reader *reader)
{
    const char *sign = reader->at + (is_at(reader, "&>") ? 1 : strspn(reader->at, "0123456789"));
    size_t size = strspn(sign, "<>");
    bool is_here_document = size == 2 && !strncmp(sign, "<<", 2);
    const char *start;
    char *target;

    if (!size || sign[size] == '(')
        return false;
    reader->at = sign + size + (strspn(sign + size, is_here_document ? "-" : "&|") > 0);
    reader->at += strspn(reader->at, BLANKS);
    if (read_process_substitution(reader))
        return true;
    start = reader->at;
    target = read_word(reader, AFTER_A_WORD);
    if (is_here_document) {
        reader->failed |= reader->here_document_end != NULL;
        reader->here_document_end = target;
        reader->here_document_expands = start + strlen(target) == reader->at; /* its name has no quotes */
    }
    return true;
}

/* Up to the operator that ends the command. Returns how many words it has. */
static int read_words(struct reader *reader, char *words[MAX_WORDS])
{
    int count = 0;

    for (;;) {
        char *word;

        skip_blanks_and_comments(reader, BLANKS);
        if (read_redirection(reader))
            continue;
        reader->failed |= count >= MAX_WORDS - 1;
        if (!goes_on(reader) || strchr("\n;&|)", *reader->at))
            return count;

        if (is_at(reader, "((")) {
            skip_arithmetic(reader);
            word = "let";
        } else if (read_process_substitution(reader)) {
            word = "/dev/fd/N";
        } else if (take(reader, "()")) {
            if (count != 1)
                continue;
            word = words[0];
            words[0] = "function";
        } else if (take(reader, "(")) {
            read_nested(reader, ENDS_LIST);
            word = "}";
        } else if (!count && take(reader, "[[")) {
            skip_words_until(reader, "]]", BLANKS "\n");
            word = "test";
        } else {
            word = read_word(reader, AFTER_A_WORD);
            if (reader->at[-1] == '=' && take(reader, "("))
                skip_words_until(reader, ")", BLANKS "\n)");
        }

        if (count || !shell_word_is(word, OPENING_KEYWORDS))
            words[count++] = word;
        if (count == 2 && !strcmp(words[0], "function"))
            return count;
        /* These may follow a block without a semicolon. */
        if (count > 1 && shell_word_is(word, "then elif else do") && shell_word_is(words[0], BLOCKS))
            return count;
        if (count == 3 && !strcmp(words[0], "case")) {
            skip_case_pattern(reader);
            return count;
        }
    }
}

static bool block_follows(struct reader ahead)
{
    skip_blanks_and_comments(&ahead, BLANKS "\n");
    return is_at(&ahead, "(") ||
           shell_word_is(must(strndup(ahead.at, strcspn(ahead.at, AFTER_A_WORD))), OPENING_KEYWORDS " case for");
}

static enum ending read_ending(struct reader *reader, enum ending at_line_end)
{
    if (take(reader, "&&") || take(reader, "||"))
        return ENDS_JOINED;
    /* What is piped into a block runs beside all of the block's commands. */
    if (take(reader, "|&") || take(reader, "|"))
        return block_follows(*reader) ? ENDS_IN_BACKGROUND : ENDS_PIPED;
    if (take(reader, "&"))
        return ENDS_IN_BACKGROUND;
    if (take(reader, ";;&") || take(reader, ";;") || take(reader, ";&"))
        skip_case_pattern(reader);
    else if (take(reader, "\n"))
        skip_here_document(reader);
    else
        take(reader, ";");
    return at_line_end;
}

/* Up to the end of the text, or a closing parenthesis. */
static void read_commands(struct reader *reader, enum ending at_line_end)
{
    while (goes_on(reader) && !is_at(reader, ")")) {
        char *words[MAX_WORDS];
        int count = read_words(reader, words);
        enum ending ending = read_ending(reader, at_line_end);

        if (count) {
            struct command *command = must(calloc(1, sizeof *command));

            command->words = memcpy(must(calloc(count + 1, sizeof *words)), words, count * sizeof *words);
            command->ending = ending;
            *reader->tail = command;
            reader->tail = &command->next;
        }
    }
}

bool shell_commands_split(const char *text, struct command **first)
{
    struct reader reader = {.at = text, .tail = first};

    *first = NULL;
    read_commands(&reader, ENDS_LIST);
    return !reader.failed && !*reader.at;
}
