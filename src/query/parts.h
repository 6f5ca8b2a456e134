/* A source whose parts are read when an address first lies in them. Any thread may ask. */
#ifndef QUERY_PARTS_H
#define QUERY_PARTS_H

#include "read/parts.h"

struct parts;

/* The source's kind must have a part reader. The source is copied. Sets the model's layout and
 * segments. NULL on failure. */
struct parts *parts_open(const struct source *source, struct model *outline, m2d_report *report);
void parts_close(struct parts *parts);

/* Whether any part has code. */
bool parts_have_code(struct parts *parts);

/* The finished model in which to look the address up, which lasts until parts_close. NULL if there
 * is none, or if it could not be read. */
const struct model *parts_model_at(struct parts *parts, uint32_t rva);

/* The model of the whole source, which is read on the first call. NULL on failure. */
const struct model *parts_whole_model(struct parts *parts);

/* Moves to the report why parts could not be read since the last call. False if there were any. */
bool parts_take_faults(struct parts *parts, m2d_report *report);

#endif
