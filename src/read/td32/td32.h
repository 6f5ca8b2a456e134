/* What the parts of the reader for Borland's TD32 share. docs/inputs.md describes the format. */
#ifndef READ_TD32_TD32_H
#define READ_TD32_TD32_H

#include "base/cursor.h"
#include "read/name_decoder.h"
#include "read/source.h"

enum { FIRST_TYPE_INDEX = 0x1000 };

struct td32 {
    struct source *source;
    struct model *model;
    m2d_report *report;
    struct cursor data;
    bool is_cxx;
    bool has_failed;
    /* How many bytes may be read. Sound data holds each once, so no offset can make a loop. */
    uint64_t budget;
    struct name_decoder decoder;
    struct buffer scratch;

    ARRAY(struct text) names; /* name 1 is the first */
    ARRAY(uint32_t) units;    /* for each module; NONE where the directory has none */

    struct cursor type_table;
    uint32_t type_count;
    uint32_t *type_numbers;       /* for each index: its number in the model, once it is known */
    ARRAY(uint32_t) waiting;      /* pairs of a pointer's number and the index of its target */
    ARRAY(struct member) members; /* of the types that are being read */

    bool has_entry;
};

/* td32.c. Each failure is remembered. */
bool td32_damaged(struct td32 *td32, const char *fault);
bool td32_spend(struct td32 *td32, uint64_t bytes);
/* As stored. Empty for a number that is no name's. */
struct text td32_raw_name(struct td32 *td32, uint32_t number);
/* Decodes the text, and keeps it in the model. */
struct text td32_keep(struct td32 *td32, struct text name);
/* 0 for an address that lies in no section of code or data. */
uint32_t td32_rva(const struct td32 *td32, uint32_t segment, uint32_t offset);

/* names.c: both keep the result in the model. */
/* A routine's or global's name as a map has it. */
struct text td32_public_name(struct td32 *td32, uint32_t unit, struct text stored);
struct text td32_type_name(struct td32 *td32, uint32_t number);

/* types.c */
/* The model's number for a type index: 0 if the type is not understood. */
uint32_t td32_type(struct td32 *td32, uint32_t index);
/* Reads what pointers lead to. */
void td32_finish_types(struct td32 *td32);
struct td32_signature {
    uint32_t result_type;
    uint32_t parameter_count; /* without the hidden ones */
    bool has_self, passes_in_registers;
};

struct td32_signature td32_signature(struct td32 *td32, uint32_t index);

/* How Delphi's `register` convention passes a parameter of a type index. */
enum passing { PASSED_IN_REGISTER, PASSED_BY_ADDRESS, PASSED_ON_STACK, PASSED_UNKNOWN };
enum passing td32_passing(struct td32 *td32, uint32_t index);

/* symbols.c */
void td32_read_symbols(struct td32 *td32, uint32_t unit, struct cursor records);

#endif
