/* On Win64 a map names each routine's entry in .pdata after its mangled name, which tells its
 * parameters and its outer routine. */
#ifndef READ_BORLAND_UNWIND_NAMES_H
#define READ_BORLAND_UNWIND_NAMES_H

#include "read/borland/borland.h"

/* Zero to start. */
struct unwind_names {
    uint8_t *table; /* of the image, once a name has needed it */
    size_t table_size;
    ARRAY(uint32_t) nested; /* the model's name hints that are of nested routines */
};

/* Takes a row of the publics, if it names an entry of the image's table. */
bool unwind_names_add(struct unwind_names *names, struct borland_map *map, uint32_t rva,
                      struct text row);

void unwind_names_free(struct unwind_names *names);

#endif
