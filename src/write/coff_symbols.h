/* A COFF symbol for each routine and variable. samply looks there first, llvm-symbolizer prefers
 * them, and Wine finds no DWARF without one. */
#ifndef WRITE_COFF_SYMBOLS_H
#define WRITE_COFF_SYMBOLS_H

#include "model/model.h"
#include "pe/edit.h"

struct pe_symbols coff_symbols(const struct model *model);

#endif
