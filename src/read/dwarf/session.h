/* libdwarf on sections that we load, so that it needs no path and sees through any view. */
#ifndef READ_DWARF_SESSION_H
#define READ_DWARF_SESSION_H

#include "base/cursor.h"
#include "pe/image.h"
#include "read/dwarf/libdwarf_api.h"

/* Entries nest, and refer to each other, no deeper than this. */
enum { MAX_ENTRY_DEPTH = 256, MAX_REFERENCE_DEPTH = 8 };

struct dwarf_bytes {
    char name[SECTION_NAME_SIZE];
    uint8_t *bytes;
    size_t size;
};

/* Any number of sessions, on any threads, may read the same sections. */
struct dwarf_sections {
    const char *path;
    bool is64;
    struct dwarf_bytes *items;
    size_t count, capacity;
};

/* dwarf_sections_free must follow. */
bool dwarf_sections_load(struct dwarf_sections *sections, const struct pe_image *image,
                         m2d_report *report);
void dwarf_sections_free(struct dwarf_sections *sections);
/* Takes the buffer's bytes, also when it fails. */
bool dwarf_sections_add(struct dwarf_sections *sections, const char *name, struct buffer *content);

/* It must not move while it is open. */
struct session {
    const struct dwarf_sections *sections;
    Dwarf_Obj_Access_Interface_a access;
    Dwarf_Debug debug;
    Dwarf_Error error;
    m2d_report *report;
    bool has_failed;
    Dwarf_Half version; /* of the unit in hand */
    Dwarf_Addr base;    /* which its ranges and location lists count from */
};

/* session_close must follow, and is false if anything has failed. */
bool session_open(struct session *session, const struct dwarf_sections *sections,
                  m2d_report *report);
bool session_close(struct session *session);

/* Takes the result of a call that was given &session->error. True if it found what it was asked.
 * An error is reported and remembered, and from then on nothing is found. */
bool found(struct session *session, int result);
/* Is false. */
bool session_damaged(struct session *session, const char *fault);

/* These return NULL where there is none. An entry goes back through dwarf_dealloc_die. */
Dwarf_Die next_unit(struct session *session);
Dwarf_Die first_child(struct session *session, Dwarf_Die parent);
/* Releases the entry that it is given. */
Dwarf_Die next_sibling(struct session *session, Dwarf_Die entry);
Dwarf_Die entry_at(struct session *session, Dwarf_Off offset);
/* Goes back through dwarf_dealloc_attribute. */
Dwarf_Attribute attribute_of(struct session *session, Dwarf_Die entry, Dwarf_Half name);

/* These return 0, or empty text, where there is none. Text lies in the sections. */
Dwarf_Half tag_of(struct session *session, Dwarf_Die entry);
Dwarf_Off offset_of_entry(struct session *session, Dwarf_Die entry);
struct text string_of(struct session *session, Dwarf_Die entry, Dwarf_Half name);
/* The bytes of an attribute that is a single expression. */
struct cursor expression_of(struct session *session, Dwarf_Die entry, Dwarf_Half name);
/* The entry that this one is an instance of, the definition of, or a call to. */
Dwarf_Off origin_of(struct session *session, Dwarf_Die entry);

struct address_range {
    Dwarf_Addr start, end;
};
struct address_ranges {
    struct address_range *items;
    size_t count, capacity;
};

/* Replaces the list by the code that an entry covers. */
void code_of(struct session *session, Dwarf_Die entry, struct address_ranges *ranges);

#endif
