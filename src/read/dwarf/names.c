/* The names of entries. */
#include "demangle/fpc.h"
#include "read/dwarf/reader.h"

bool dwarf_decode(struct dwarf_reader *reader, struct text *text)
{
    struct dwarf_decoder *decoder = &reader->decoder;
    return decoder_note(
        decoder, !decoder->has_failed && !reader->scratch.has_failed &&
                     (decode_name(&reader->names, text) ||
                      name_decoder_fail(&reader->names, *text, decoder->file->source->file.path, 0,
                                        decoder->report)));
}

static struct text keep(struct dwarf_reader *reader, struct text name)
{
    bool is_kept = name.size && decoder_spend(&reader->decoder, name.size / 4) &&
                   dwarf_decode(reader, &name) &&
                   decoder_note(&reader->decoder, pool_keep(&reader->model->pool, &name));
    return is_kept ? name : text_of("");
}

struct text dwarf_own_name(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    return keep(reader, value_string(&reader->decoder, value_of(entry, SLOT_NAME)));
}

static const struct named_entry *named_at(const struct dwarf_reader *reader, uint32_t offset)
{
    uint32_t index = ARRAY_FIND(reader->named, offset);
    return index != NONE && reader->named.items[index].offset == offset
               ? &reader->named.items[index]
               : NULL;
}

static struct named_entry describe(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    return (struct named_entry){entry->offset, NONE, value_reference(value_of(entry, SLOT_ORIGIN)),
                                value_string(&reader->decoder, value_of(entry, SLOT_NAME))};
}

/* Follows origins to the declaration. One in another unit, as link-time optimisation leaves them,
 * gives only its bare name. */
static struct named_entry declaration_of(struct dwarf_reader *reader, struct named_entry named)
{
    struct dwarf_entry entry;
    for (unsigned depth = 0; named.origin && depth < MAX_REFERENCE_DEPTH; depth++) {
        const struct named_entry *known = named_at(reader, named.origin);
        if (known)
            named = *known;
        else if (read_entry_at(&reader->decoder, named.origin, &entry, NULL))
            named = describe(reader, &entry);
        else
            break;
    }
    return named;
}

/* Free Pascal names its own routines as it mangles them, behind a $: $fin$00000022,
 * $UNIT_$$_init$. */
static void put_pascal_part(struct text name, struct buffer *out)
{
    const char *mark = text_find(name, "_$$_");
    if (mark)
        name = text_between(mark + 4, text_end(name));
    else if (text_starts(name, "$fin$") || text_is(name, "$main"))
        text_take(&name, "$");
    fpc_put_own_name(name, out);
}

struct text dwarf_full_name(struct dwarf_reader *reader, const struct dwarf_entry *entry)
{
    enum { LONGEST = 64 << 10 };
    if (reader->unit->producer == PRODUCER_MAP2DWARF)
        return dwarf_own_name(reader, entry);
    const struct named_entry *known = named_at(reader, entry->offset);
    struct named_entry named = declaration_of(reader, known ? *known : describe(reader, entry));
    struct text parts[MAX_ENTRY_DEPTH]; /* from the innermost out */
    parts[0] = named.name;
    size_t count = 1;
    for (size_t size = 0; named.parent != NONE && count < MAX_ENTRY_DEPTH && size < LONGEST;
         size += named.name.size) {
        named = declaration_of(reader, reader->named.items[named.parent]);
        parts[count++] = named.name;
    }
    if (!parts[0].size)
        return text_of("");

    bool is_pascal = reader->unit->producer == PRODUCER_FREE_PASCAL;
    struct buffer *out = &reader->scratch;
    out->count = 0;
    if (is_pascal)
        put_text(out, reader->unit_name);
    while (count--) {
        if (parts[count].size && out->count)
            put_text(out, text_of(is_pascal ? "." : "::"));
        if (is_pascal)
            put_pascal_part(parts[count], out);
        else
            put_text(out, parts[count]);
    }
    return keep(reader, buffer_text(out));
}
