#include "write/dwarf/entries.h"

#include <assert.h>

void entry_unsigned(struct entry *entry, uint16_t name, uint64_t value)
{
    entry_attribute(entry, name, FORM_UDATA);
    put_uleb(entry->out, value);
}

void entry_signed(struct entry *entry, uint16_t name, int64_t value)
{
    entry_attribute(entry, name, FORM_SDATA);
    put_sleb(entry->out, value);
}

void entry_name(struct entry *entry, struct text name)
{
    if (name.size)
        entry_string(entry, AT_NAME, name);
}

void entry_end(struct entry *entry, struct shapes *shapes)
{
    if (shapes->keys[shapes->last] != entry->key) {
        for (shapes->last = 0;
             shapes->last < shapes->all.count && shapes->keys[shapes->last] != entry->key;)
            shapes->last++;
        assert(shapes->last < MAX_SHAPES);
        shapes->keys[shapes->last] = entry->key;
        if (shapes->last == shapes->all.count)
            entry->out->has_failed |=
                names_add(&shapes->all,
                          (struct text){(const char *)entry->shape, entry->shape_size}) == NONE;
    }
    buffer_patch(entry->out, entry->number_at, shapes->last + 1, 1);
}

void put_abbreviations(const struct shapes *shapes, struct buffer *out)
{
    for (size_t i = 0; i < shapes->all.count; i++) {
        put_uleb(out, i + 1);
        put_text(out, shapes->all.items[i]);
        put_zeros(out, 2);
    }
    put_zeros(out, 1);
}
