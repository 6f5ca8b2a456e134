/* What the parts of the PDB reader share. */
#ifndef READ_PDB_READER_H
#define READ_PDB_READER_H

#include "read/name_decoder.h"
#include "read/pdb/msf.h"
#include "read/source.h"

struct module {
    struct text name; /* within the DBI stream */
    uint32_t stream, symbols_size, old_lines_size, lines_size;
};

/* A stretch of the image that one module gave. */
struct contribution {
    uint32_t module, rva, size;
};

struct dbi {
    struct cursor modules, contributions, section_map, extra;
    uint16_t records_stream, machine;
};

struct pdb_reader {
    struct source *source;
    struct msf_file msf;
    struct model *model;
    struct name_decoder decoder;
    struct buffer dbi, names, stream;
    struct buffer ids;          /* the stream that names inlined routines, once one is met */
    ARRAY(uint32_t) id_offsets; /* of its records */
    bool has_inlined_calls;     /* in the module in hand */
    struct dbi parts;           /* of the DBI stream */
    ARRAY(struct module) modules;
    ARRAY(struct contribution) contributions; /* sorted by module */
    struct layout layout;
    size_t procedure_count; /* the model's first routines, once they are sorted */
};

static inline bool decode_pdb_name(struct pdb_reader *reader, struct text *name)
{
    return decode_name(&reader->decoder, name) ||
           name_decoder_fail(&reader->decoder, *name, reader->msf.file->path, 0,
                             reader->msf.report);
}

/* 0 for an address outside the image. */
static inline uint32_t rva_of(const struct layout *layout, uint32_t section, uint32_t offset)
{
    return section - 1 < layout->count && offset < layout->items[section - 1].size
               ? layout->items[section - 1].rva + offset
               : 0;
}

/* An address as records have it: an offset, and then a section. */
static inline uint32_t take_rva(const struct model *model, struct cursor *in)
{
    uint32_t offset = take32(in);
    return rva_of(&model->layout, take16(in), offset);
}

/* Returns the record's fields. */
static inline struct cursor take_record(struct cursor *in, uint16_t *kind)
{
    struct cursor record = take_bytes(in, take16(in));
    *kind = take16(&record);
    in->is_short |= record.is_short;
    return record;
}

static inline struct cursor take_subsection(struct cursor *in, uint32_t *kind)
{
    *kind = take32(in);
    struct cursor content = take_bytes(in, take32(in));
    skip(in, MIN((0 - content.size) % 4, in->size));
    return content;
}

static inline bool is_procedure(uint16_t kind)
{
    return kind == S_GPROC32 || kind == S_LPROC32 || kind == S_GPROC32_ID || kind == S_LPROC32_ID;
}

/* module.c */
bool pdb_read_module(struct pdb_reader *reader, uint32_t index);
/* The model's number for the file of an entry among the checksums. NONE on failure. */
uint32_t pdb_file_of(struct pdb_reader *reader, struct cursor checksums, uint32_t entry);
/* The content of the first subsection of that kind: empty if there is none. */
struct cursor pdb_subsection(struct cursor all, uint32_t wanted);

/* inline_sites.c. The module's routines and lines are the model's last, from these indices on. Adds
 * a scope for each inlined call, and makes the lines those of the innermost. */
bool pdb_read_inline_sites(struct pdb_reader *reader, struct cursor symbols,
                           struct cursor subsections, size_t first_routine, size_t first_line);

#endif
