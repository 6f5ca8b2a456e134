/* A set of strings, numbered in order of arrival. Zero is the empty set. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/array.h"
#include "base/pool.h"

struct names {
    struct text *items; /* each ends in a NUL, unless it is borrowed */
    size_t count, capacity;
    bool ignores_case; /* set before the first name; the first spelling is the one kept */
    bool borrows;      /* likewise: names are not copied, so they must outlast the set */
    struct name_slot *slots;
    size_t slot_count;
    struct pool pool;
};

/* Blind to letter case. */
uint32_t names_hash(struct text name);

/* Spares the set from growing until it has that many names. False when memory runs out. */
bool names_reserve(struct names *names, size_t count);

/* The number of the name, which is added if it is new. NONE when memory runs out. */
uint32_t names_add(struct names *names, struct text name);
/* The number of the name, or NONE. */
uint32_t names_find(const struct names *names, struct text name);
/* Puts a name in lower case, in a set that ignores case. */
void names_lower(struct names *names, uint32_t number);
void names_free(struct names *names);

#endif
