/* Finds the addresses of code that a text mentions. docs/crashes.md has an example of each form. */
#ifndef SYMBOLIZE_MENTIONS_H
#define SYMBOLIZE_MENTIONS_H

#include "base/array.h"
#include "base/pool.h"
#include "base/text.h"

enum number_kind {
    NUMBER_OFFSET,         /* from the module's base */
    NUMBER_ADDRESS,        /* in the process */
    NUMBER_LINKED_ADDRESS, /* as if the module lay at its preferred base */
    NUMBER_FILE_OFFSET,    /* or, from an older perf, an address */
};

enum role {
    ROLE_INSTRUCTION,
    ROLE_RETURN,        /* it follows the call that it stands for */
    ROLE_LIKELY_RETURN, /* the same, unless the code shows that no call precedes it */
};

/* Its texts last until the next line is read. */
struct mention {
    size_t end; /* of the number, within its line */
    uint64_t number;
    enum number_kind kind;
    enum role role;
    struct text module;  /* empty if the text does not say */
    size_t lead;         /* so many bytes before the module may be part of a name that has blanks */
    struct text process; /* the program that it was sampled in, if the text says that instead */
    bool has_timestamp;
    uint32_t timestamp;
};

/* A name from an earlier line. */
struct kept_name {
    size_t size;
    char characters[260];
};

/* Zero to start. */
struct mentions {
    struct mention *items; /* those of the last line, in order */
    size_t count, capacity;
    struct pool names; /* of their modules, where those are from an earlier line */

    /* What earlier lines have said. */
    struct event {
        struct kept_name module;
        unsigned lines_left; /* until it is forgotten */
        bool has_timestamp;
        uint32_t timestamp;
    } event;
    /* The address that a Free Pascal backtrace began with, and repeats as its first frame. */
    struct mention fault;
    struct kept_name process; /* of perf's last sample */
    bool is_in_call_chain;    /* of perf's, past its first entry */
    bool is_in_stack;         /* of a debugger's, past its first frame */
};

/* Replaces the items by those of the next line, which has no line end. False when memory runs
 * out. */
bool mentions_read(struct mentions *mentions, struct text line);

void mentions_free(struct mentions *mentions);

#endif
