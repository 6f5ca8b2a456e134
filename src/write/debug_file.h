/* DWARF and COFF symbols as sections of a PE file: the image itself, or a debug file beside it. */
#ifndef WRITE_DEBUG_FILE_H
#define WRITE_DEBUG_FILE_H

#include "pe/edit.h"
#include "write/dwarf/dwarf.h"

/* The DWARF must be planned, and must outlast the additions. */
void add_dwarf_sections(struct pe_additions *additions, struct dwarf *dwarf);

#endif
