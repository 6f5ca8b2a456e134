/* DWARF and COFF symbols as sections of a PE file: the image itself, or a debug file beside it. */
#ifndef WRITE_DEBUG_FILE_H
#define WRITE_DEBUG_FILE_H

#include "pe/edit.h"
#include "write/dwarf/dwarf.h"

/* The DWARF must be planned, and must outlast the additions. */
void add_dwarf_sections(struct pe_additions *additions, struct dwarf *dwarf);

/* Whether we write a section of that name, and so have taken over what the compiler had in it. */
bool is_dwarf_section_of_ours(const char *name);

#endif
