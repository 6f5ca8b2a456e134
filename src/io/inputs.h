/* The files that one operation reads. They stay open until it ends. Zero is the empty set. */
#ifndef IO_INPUTS_H
#define IO_INPUTS_H

#include "io/view.h"

struct input {
    struct view file;
    struct os_status status; /* when it was opened */
    char path[];
};

typedef struct input *owned_input;

struct inputs {
    owned_input *items;
    size_t count, capacity;
};

/* NULL on failure. A path that is already open gives the same view. */
const struct view *inputs_open(struct inputs *inputs, const char *path, m2d_report *report);

/* The input that lies at the path, under any spelling, or NULL. */
const struct view *inputs_at(const struct inputs *inputs, const char *path);

/* Fails if another program has changed or replaced one of them since it was opened. */
bool inputs_check_unchanged(const struct inputs *inputs, m2d_report *report);

/* Closes the files, and keeps their paths until inputs_free. */
void inputs_close(struct inputs *inputs);
void inputs_free(struct inputs *inputs);

#endif
