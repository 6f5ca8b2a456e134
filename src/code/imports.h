/* A Win32 image's imports: their names, and what they pop where those tell. */
#ifndef CODE_IMPORTS_H
#define CODE_IMPORTS_H

#include "base/names.h"
#include "base/number_map.h"
#include "pe/image.h"

enum { IMPORT_NEVER_RETURNS = 1 << 20 };

/* Adds the bytes for each import of Windows' own DLLs, by the RVA of its slot. Tables that make no
 * sense give nothing. False when memory runs out or a read fails. */
bool find_import_pops(const struct pe_image *image, struct number_map *pops);

/* Zero is empty. Release both fields. */
struct import_names {
    struct names names;        /* each as kernel32.GetStdHandle */
    struct number_map by_slot; /* from the RVA of a slot to the index of its name */
};

bool find_import_names(const struct pe_image *image, struct import_names *names);

#endif
