/* On Win64 a map names each routine's entry in .pdata after its mangled name, which tells its
 * parameters and its outer routine. */
#ifndef READ_BORLAND_UNWIND_NAMES_H
#define READ_BORLAND_UNWIND_NAMES_H

#include "read/borland/borland.h"

struct nested_name {
    struct text mangled;
    size_t hint; /* its index in the model's name hints */
};

/* Zero to start. */
struct unwind_names {
    uint8_t *table; /* of the image, once a name has needed it */
    size_t table_size;
    struct pool pool;
    ARRAY(struct nested_name) nested;
    struct buffer scratch;
};

/* `entry` is the RVA of the public. */
bool unwind_names_add(struct unwind_names *names, struct borland_map *map, uint32_t entry,
                      struct text mangled);

void unwind_names_free(struct unwind_names *names);

#endif
