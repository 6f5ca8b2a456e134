/* What the parts of the DWARF reader share. */
#ifndef READ_DWARF_READER_H
#define READ_DWARF_READER_H

#include "read/dwarf/session.h"
#include "read/name_decoder.h"
#include "read/source.h"

struct dwarf_reader {
    struct session session;
    struct model *model;
    struct name_decoder decoder;
    uint32_t unit, dropped;
};

/* Decodes a name, or fails the session. */
static inline bool dwarf_decode(struct dwarf_reader *reader, struct text *name)
{
    struct session *session = &reader->session;
    session->has_failed =
        session->has_failed ||
        (!decode_name(&reader->decoder, name) &&
         !name_decoder_fail(&reader->decoder, *name, session->sections->path, 0, session->report));
    return !session->has_failed;
}

/* Linkers move the debug information of discarded code to address 0, or to the image's base. */
static inline bool is_live_code(const struct model *model, Dwarf_Addr address)
{
    const struct section *section = section_at(&model->layout, address - model->layout.base);
    return section && section_is_code(section);
}

void dwarf_read_lines(struct dwarf_reader *reader, Dwarf_Die unit);

#endif
