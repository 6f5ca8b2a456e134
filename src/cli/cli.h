/* What the parts of the command line share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <stdio.h>

#include "base/buffer.h"
#include "map2dwarf.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

enum command { COMMAND_CONVERT, COMMAND_STRIP };

struct arguments {
    enum command command;
    m2d_options options;
    m2d_list operands;
    m2d_level shown; /* the least level of message to print */
    bool wants_help, wants_version;
};

/* main.c: the program, once the platform has made its arguments UTF-8. */
int run_program(int count, char **words);

/* options.c. False after it has printed what is wrong. */
bool parse_arguments(struct arguments *arguments, int count, char **words);
bool usage_error(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* help.c */
void print_help(void);

/* convert.c: converts or strips. */
int run_conversion(struct arguments *arguments);

/* output.c */
/* Text from the input, with everything that could steer a terminal written as \xNN. */
void put_escaped(struct buffer *out, struct text text);
/* Writes the buffer out in one piece, and empties it. */
void emit(struct buffer *out, FILE *stream);
void print_report(const m2d_report *report, m2d_level shown);

/* posix.c and windows.c */
/* From now on Ctrl-C only sets a flag, so that the images in hand are finished. */
void catch_interrupts(void);
bool was_interrupted(void);

#endif
