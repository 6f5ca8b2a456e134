/* The format's string hash, and its string tables. */
#include "write/pdb/streams.h"

enum { HASH_VERSION = 1 };

/* The exclusive or of the name's words, blind to letter case, with its high bits folded down. */
uint32_t pdb_hash(struct text name)
{
    uint64_t words = 0;
    for (; name.size >= 8; name = text_after(name, 8))
        words ^= load64(name.at);
    uint32_t hash = (uint32_t)(words ^ words >> 32);
    for (size_t width = 4; width; width /= 2) {
        if (name.size & width) {
            hash ^= (uint32_t)load(name.at, width);
            name.at += width;
        }
    }
    hash |= 0x20202020;
    hash ^= hash >> 11;
    return hash ^ hash >> 16;
}

void pdb_put_string_table(struct text strings, struct buffer *out)
{
    size_t count = 0;
    for (size_t at = 1; at < strings.size; at += strlen(strings.at + at) + 1)
        count++;
    /* A search ends at an empty slot, so there must be one. */
    size_t slot_count = 2 * count + 1;
    put_number(out, STRING_TABLE_SIGNATURE, 4);
    put_number(out, HASH_VERSION, 4);
    put_number(out, strings.size, 4);
    put_text(out, strings);
    put_number(out, slot_count, 4);
    size_t slots = out->count;
    put_zeros(out, 4 * slot_count);
    /* The hash is weak, so runs of taken slots are long. Each knows a later one to go on from. */
    uint32_t *onward = array_new(slot_count, sizeof *onward);
    out->has_failed |= !onward;
    for (uint32_t i = 0; onward && i < slot_count; i++)
        onward[i] = i;
    for (size_t at = 1; at < strings.size && !out->has_failed; at += strlen(strings.at + at) + 1) {
        size_t slot = pdb_hash(text_of(strings.at + at)) % slot_count;
        while (onward[slot] != slot)
            slot = onward[slot] = onward[onward[slot]];
        onward[slot] = (uint32_t)((slot + 1) % slot_count);
        buffer_patch(out, slots + 4 * slot, at, 4);
    }
    free(onward);
    put_number(out, count, 4);
}
