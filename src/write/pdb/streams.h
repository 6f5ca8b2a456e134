/* What the writers of a PDB's streams share. */
#ifndef WRITE_PDB_STREAMS_H
#define WRITE_PDB_STREAMS_H

#include "base/cursor.h"
#include "formats/pdb.h"
#include "write/outputs.h"
#include "write/pdb/msf.h"
#include "write/pdb/types.h"

#define LINKER_MODULE "* Linker *"

/* The streams whose numbers the format leaves open. */
enum {
    STREAM_LINK_INFO = STREAM_IDS + 1,
    STREAM_GLOBALS,
    STREAM_PUBLICS,
    STREAM_RECORDS,
    STREAM_SECTION_HEADERS,
    STREAM_NAMES,
    STREAM_OWN,
    STREAM_FRAMES,
    STREAM_TYPE_HASHES,
    STREAM_ID_HASHES,
    STREAM_FIRST_MODULE
};

/* A module is one unit. Stream numbers have 16 bits, so in a huge program it is several. */
struct pdb_module {
    uint32_t first_unit, unit_end;
    uint32_t symbols_size, lines_size;
    uint32_t first_file, file_count; /* in module_files */
};

/* Where a routine's record lies. */
struct pdb_procedure {
    uint32_t module, offset;
};

/* A symbol, to be sorted by key: a name's bucket and then its length, or an address. */
struct pdb_entry {
    uint32_t key, symbol;
};

/* Where a symbol's records were written in the stream of records. */
struct pdb_records {
    uint32_t public_at, global_at;
};

/* The frame records of the model's blocks from this one up to the next part's. */
struct pdb_frames_part {
    size_t first_block;
    uint64_t place; /* in the flat space */
};

struct pdb {
    const struct model *model;
    struct msf msf;
    struct pdb_types types;
    struct type_stream ids;           /* of the routines that were inlined */
    ARRAY(struct pdb_module) modules; /* the linker's module follows these */
    uint32_t *unit_modules;           /* for each unit */
    struct pdb_procedure *procedures; /* for each routine */
    uint32_t linker_symbols_size;

    ARRAY(uint32_t) module_files; /* offsets in `strings` */
    struct buffer strings;        /* of /names: the files, and then the frames' programs */
    size_t files_size;
    uint32_t *name_offsets; /* for each file of the model; 0 until it is used */

    ARRAY(struct pdb_frames_part) frames_parts;
    uint32_t *programs; /* for each rule: its offset in `strings`, or 0 if it is not used */

    /* The symbols are the routines, and then the variables. Each of these has an item for each. */
    struct pdb_records *records;
    struct pdb_entry *by_name;
    uint64_t end; /* of the flat space that is written */
};

/* A record has at most 64 KB, so a longer name is cut, between two characters. */
static inline struct text pdb_name(struct text name)
{
    enum { LONGEST = 0xFE00 };
    return name.size > LONGEST ? utf8_cut(name, LONGEST) : name;
}

/* The size of a symbol record that has these fields and then a name. */
static inline uint32_t record_size(size_t fields_size, struct text name)
{
    return (uint32_t)(4 + fields_size + pdb_name(name).size + 4) & ~3U;
}

/* Writes such a record but for its fields, and returns where they go. NULL after a failure. */
static inline uint8_t *put_record(struct buffer *out, uint16_t kind, size_t fields_size,
                                  struct text name)
{
    uint32_t size = record_size(fields_size, name);
    uint8_t *at = buffer_room(out, size);
    if (!at)
        return NULL;
    store(at + size - 4, 0, 4);
    store_bytes(at + 4 + fields_size, name.at, pdb_name(name).size);
    out->count += size;
    return store(store(at, size - 2, 2), kind, 2);
}

/* An address as records have it: an offset, and then a section. */
static inline uint8_t *store_place(uint8_t *at, const struct layout *layout, uint32_t rva)
{
    const struct section *section = section_at(layout, rva);
    return store(store(at, rva - section->rva, 4), section_number(layout, section), 2);
}

/* modules.c */
bool pdb_plan_modules(struct pdb *pdb);
bool pdb_write_modules(struct pdb *pdb, struct msf_writer *writer);
void pdb_write_linker_module(struct pdb *pdb, struct cursor section_table,
                             struct msf_writer *writer);

/* globals.c. The records need the modules to be written, and the tables need all the rest. */
bool pdb_order_by_name(struct pdb *pdb);
bool pdb_write_records(struct pdb *pdb, struct msf_writer *writer);
void pdb_write_tables(const struct pdb *pdb, struct msf_writer *writer);

/* frames.c */
/* Places the stream at the end of the flat space. It needs the modules to be written. */
bool pdb_plan_frames(struct pdb *pdb);
/* The parts may be written at the same time. */
bool pdb_write_frames(struct pdb *pdb, size_t part, m2d_report *report);

/* dbi.c */
void pdb_put_dbi(const struct pdb *pdb, uint32_t age, struct cursor section_table,
                 struct buffer *out);

/* strings.c */
uint32_t pdb_hash(struct text name);
/* `strings` is a row of strings that starts with the empty one. */
void pdb_put_string_table(struct text strings, struct buffer *out);

#endif
