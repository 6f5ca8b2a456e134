/* What the parts of the command line share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/path.h"
#include "map2dwarf.h"
#include "os/os.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

enum command {
    COMMAND_CONVERT,
    COMMAND_STRIP,
    COMMAND_INFO,
    COMMAND_LOOKUP,
    COMMAND_VERIFY,
    COMMAND_SYMBOLIZE
};

struct words {
    const char **items;
    size_t count, capacity;
};

struct arguments {
    enum command command;
    m2d_options options;
    m2d_list operands;
    m2d_level shown; /* the least level of message to print */
    bool takes_rvas, wants_variables, wants_json, wants_help, wants_version;
    struct words sources, include, exclude, source_dirs, path_maps;
    struct paths expanded;
};

/* main.c: the program, once the platform has made its arguments UTF-8. */
int run_program(int count, char **words);

/* options.c. False after it has printed what is wrong. arguments_free must follow. */
bool parse_arguments(struct arguments *arguments, int count, char **words);
void arguments_free(struct arguments *arguments);
/* Whether the operands may stand for several images. */
bool is_batch(const struct arguments *arguments);
bool append_word(struct words *words, m2d_list *list, const char *word);
bool option_applies(struct text name, enum command command);
bool check_options(const m2d_options *options);
/* In hexadecimal, with 0x, $ or nothing before it. */
bool parse_address(struct text word, uint64_t *address);
bool usage_error(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* map2pdb.c. The words are those after the name. */
bool is_named_map2pdb(const char *program);
int run_map2pdb(int count, char **words);

/* wildcards.c */
bool expand_wildcards(const char *operand, struct paths *all);

/* help.c */
void print_help(enum command command);

/* convert.c: converts or strips. */
int run_conversion(struct arguments *arguments);

/* lookup.c */
int run_lookup(const struct arguments *arguments);

/* symbolize.c */
int run_symbolize(const struct arguments *arguments);

/* info.c and verify.c: one file's text, or the fields of its JSON object. */
bool show_info(const struct arguments *arguments, const char *path, struct buffer *out,
               m2d_report *report);
bool show_verdict(const struct arguments *arguments, const char *path, struct buffer *out,
                  m2d_report *report);

/* output.c */

enum audience {
    FOR_PROGRAMS, /* always UTF-8 in a file or pipe */
    FOR_PEOPLE,   /* on Windows in the console's code page, in which build tools read it */
};
/* Writes the buffer out in one piece, and empties it. */
void emit(struct buffer *out, FILE *stream, enum audience audience);
void print_report(const m2d_report *report, m2d_level shown);
const char *level_name(m2d_level level);

/* json.c. The key is NULL within an array, and a string may be NULL. */
void json_open(struct buffer *out, const char *key, char bracket);
void json_string(struct buffer *out, const char *key, const char *value);
void json_text(struct buffer *out, const char *key, struct text value);
void json_bool(struct buffer *out, const char *key, bool value);
/* A string, since JSON's numbers do not hold 64 bits. */
void json_address(struct buffer *out, const char *key, uint64_t value);
void json_counts(struct buffer *out, uint64_t units, uint64_t routines, uint64_t variables,
                 uint64_t lines);
void json_number(struct buffer *out, const char *key, int64_t value);
/* Adds "messages" and, if there is one, "error". */
void json_report(struct buffer *out, const m2d_report *report, m2d_level shown);

/* posix.c and windows.c */
/* From now on Ctrl-C only sets a flag, so that the images in hand are finished. */
void catch_interrupts(void);
bool was_interrupted(void);
bool is_terminal(FILE *stream);
/* Whatever standard input has at hand, waiting only if that is nothing. 0 at its end, and below 0
 * on failure. */
ptrdiff_t read_input(char *bytes, size_t size);

/* From now on, line ends and Ctrl-Z pass through standard input and output as they are. */
void use_binary_streams(void);

void write_text(FILE *stream, const char *text, size_t size, enum audience audience);

#endif
