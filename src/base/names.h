/* A set of strings, numbered in order of arrival. Zero is the empty set. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/array.h"
#include "base/pool.h"

struct names {
    struct text *items; /* each ends in a NUL */
    size_t count, capacity;
    bool ignores_case; /* set before the first name; the first spelling is the one kept */
    struct name_slot *slots;
    size_t slot_count;
    struct pool pool;
};

/* Blind to letter case. */
uint32_t names_hash(struct text name);

/* The number of the name, which is added if it is new. NONE when memory runs out. */
uint32_t names_add(struct names *names, struct text name);
/* The number of the name, or NONE. */
uint32_t names_find(const struct names *names, struct text name);
/* Puts a name in lower case, in a set that ignores case. */
void names_lower(struct names *names, uint32_t number);
void names_free(struct names *names);

#endif
