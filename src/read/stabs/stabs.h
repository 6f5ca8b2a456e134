/* What the parts of the reader for stabs share. A stab is a record of 12 bytes and a string; the
 * strings describe names and types in a small language. docs/inputs.md has the parts that are
 * read. */
#ifndef READ_STABS_STABS_H
#define READ_STABS_STABS_H

#include "base/number_map.h"
#include "read/name_decoder.h"
#include "read/source.h"

struct stabs_reader {
    struct source *source;
    struct model *model;
    m2d_report *report;
    bool has_failed;
    struct name_decoder decoder;
    struct buffer scratch;
    struct number_map type_numbers; /* from this unit's numbers to the model's */
    ARRAY(struct member) members;   /* of the types that are being read */
};

static inline bool stabs_noting(struct stabs_reader *reader, bool succeeded)
{
    reader->has_failed |= !succeeded;
    return succeeded;
}

/* Decodes the text, and keeps it in the model. */
struct text stabs_keep(struct stabs_reader *reader, struct text name);

/* Takes a type's number, and its definition if one follows. 0 if it is not understood. */
uint32_t stabs_take_type(struct stabs_reader *reader, struct text *in);

#endif
