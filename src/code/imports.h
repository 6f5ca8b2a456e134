/* What an image's imports pop, where their names tell. */
#ifndef CODE_IMPORTS_H
#define CODE_IMPORTS_H

#include "base/number_map.h"
#include "pe/image.h"

enum { IMPORT_NEVER_RETURNS = 1 << 20 };

/* Adds the bytes for each import of Windows' own DLLs, by the RVA of its slot. Tables that make no
 * sense give nothing. False when memory runs out or a read fails. */
bool find_import_pops(const struct pe_image *image, struct number_map *pops);

#endif
