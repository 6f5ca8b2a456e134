/* The symbol records, and the hash tables and the address map by which they are found.
 *
 * Each routine and variable has a public record and a global one. The two have the same name, so
 * one order serves both tables. DIA searches these tables, and LLVM does not. */
#include "write/pdb/streams.h"

enum {
    FIELDS = 10,
    BUCKETS = 4096,
    BITMAP_SIZE = (BUCKETS + 32) / 8,
    PUBLICS_HEADER_SIZE = 28,
    TABLE_HEADER_SIZE = 16
};
/* A bucket starts at an offset into entries as a 32-bit program holds them in memory. */
enum { ENTRY_SIZE = 8, ENTRY_SIZE_IN_MEMORY = 12 };
static const uint32_t TABLE_VERSION = 0xF12F091A;

static size_t symbol_count(const struct model *model)
{
    return model->routines.count + model->variables.count;
}

/* The routines, and then the variables. */
static struct variable symbol_at(const struct model *model, size_t index)
{
    if (index >= model->routines.count)
        return model->variables.items[index - model->routines.count];
    return (struct variable){.rva = model->routines.items[index].start,
                             .name = model->routines.items[index].name};
}

static void put_symbol(struct buffer *out, uint16_t kind, uint32_t first_field,
                       const struct layout *layout, struct variable symbol)
{
    uint8_t *at = put_record(out, kind, FIELDS, symbol.name);
    if (at)
        store_place(store(at, first_field, 4), layout, symbol.rva);
    buffer_drain(out);
}

static void put_procedure_reference(struct buffer *out, struct pdb_procedure procedure,
                                    struct text name)
{
    enum { NO_NAME_CHECKSUM = 0 };
    uint8_t *at = put_record(out, S_PROCREF, FIELDS, name);
    if (at)
        store(store(store(at, NO_NAME_CHECKSUM, 4), procedure.offset, 4), procedure.module + 1, 2);
}

bool pdb_write_records(struct pdb *pdb, struct msf_writer *writer)
{
    const struct model *model = pdb->model;
    struct buffer *out = &writer->buffer;
    size_t count = symbol_count(model);
    pdb->records = array_new(count, sizeof *pdb->records);
    for (size_t i = 0; pdb->records && i < count; i++) {
        struct variable symbol = symbol_at(model, i);
        bool is_routine = i < model->routines.count;
        pdb->records[i].public_at = msf_stream_offset(writer);
        put_symbol(out, S_PUB32, is_routine ? PUBLIC_IS_FUNCTION : 0, &model->layout, symbol);
        pdb->records[i].global_at = msf_stream_offset(writer);
        if (is_routine)
            put_procedure_reference(out, pdb->procedures[i], symbol.name);
        else
            put_symbol(out, S_GDATA32, pdb_type(&pdb->types, symbol.type), &model->layout, symbol);
    }
    msf_end_stream(writer, STREAM_RECORDS);
    return pdb->records;
}

enum { LENGTH_BITS = 16 };

struct named_symbol {
    const char *name;
    uint32_t symbol;
};

/* Microsoft's search stops at the first greater name: shorter ones come first, and then letter case
 * is ignored unless either name goes beyond ASCII. */
static bool comes_after(const struct named_symbol *a, const struct named_symbol *b, size_t size)
{
    size_t same = 0;
    while (same + 8 <= size && load64(a->name + same) == load64(b->name + same))
        same += 8;
    while (same < size && a->name[same] == b->name[same])
        same++;
    if (same == size)
        return false;
    uint8_t of_a = (uint8_t)a->name[same], of_b = (uint8_t)b->name[same];
    struct text left = {a->name + same, size - same}, right = {b->name + same, size - same};
    int folded = text_compare_nocase(left, right), plain = of_a - of_b;
    if ((folded > 0) == (plain > 0))
        return plain > 0;
    return (text_is_ascii((struct text){a->name, size}) &&
                    text_is_ascii((struct text){b->name, size})
                ? folded
                : plain) > 0;
}

/* A merge sort, since that order is not quite transitive and qsort may then do anything. */
static void sort_by_name(struct named_symbol *entries, size_t count, size_t name_size,
                         struct named_symbol *spare)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start + width < count; start += 2 * width) {
            size_t left = 0, right = start + width, end = MIN(right + width, count);
            memcpy(spare, entries + start, width * sizeof *spare);
            for (size_t next = start; left < width; next++)
                entries[next] = right < end && comes_after(&spare[left], &entries[right], name_size)
                                    ? entries[right++]
                                    : spare[left++];
        }
    }
}

/* For entries that have one key. */
static bool order_namesakes(const struct model *model, struct pdb_entry *entries, size_t count,
                            struct buffer *scratch)
{
    struct named_symbol *named = (void *)buffer_room(scratch, 2 * count * sizeof *named);
    if (!named)
        return false;
    for (size_t i = 0; i < count; i++)
        named[i] =
            (struct named_symbol){symbol_at(model, entries[i].symbol).name.at, entries[i].symbol};
    sort_by_name(named, count, entries->key % (1U << LENGTH_BITS), named + count);
    for (size_t i = 0; i < count; i++)
        entries[i].symbol = named[i].symbol;
    return true;
}

bool pdb_order_by_name(struct pdb *pdb)
{
    const struct model *model = pdb->model;
    size_t count = symbol_count(model);
    struct pdb_entry *entries = pdb->by_name = array_new(count, sizeof *entries);
    for (uint32_t i = 0; entries && i < count; i++) {
        struct text name = pdb_name(symbol_at(model, i).name);
        entries[i] =
            (struct pdb_entry){pdb_hash(name) % BUCKETS << LENGTH_BITS | (uint32_t)name.size, i};
    }
    struct buffer scratch = {0};
    bool succeeded = entries && sort_by_key(entries, count, sizeof *entries);
    for (size_t start = 0, end = 0; succeeded && start < count; start = end) {
        /* The symbols lie all over memory, so they are fetched ahead, and then their names. */
        for (; end < count && entries[end].key == entries[start].key; end++) {
            __builtin_prefetch(&model->routines
                                    .items[MIN(entries[MIN(end + 32, count - 1)].symbol,
                                               model->routines.count - 1)]
                                    .name);
            __builtin_prefetch(symbol_at(model, entries[MIN(end + 16, count - 1)].symbol).name.at);
        }
        succeeded =
            end - start == 1 || order_namesakes(model, entries + start, end - start, &scratch);
    }
    buffer_close(&scratch);
    return succeeded;
}

/* The routines are in order already, so the variables are sorted and merged in. */
static void put_address_map(const struct pdb *pdb, struct buffer *out)
{
    const struct model *model = pdb->model;
    size_t routine_count = model->routines.count, variable_count = model->variables.count;
    struct pdb_entry *variables = array_new(variable_count, sizeof *variables);
    for (size_t i = 0; variables && i < variable_count; i++)
        variables[i] =
            (struct pdb_entry){model->variables.items[i].rva, (uint32_t)(routine_count + i)};
    out->has_failed |= !variables || !sort_by_key(variables, variable_count, sizeof *variables);
    for (size_t routine = 0, variable = 0; variables && routine + variable < symbol_count(model);) {
        bool is_routine = variable == variable_count ||
                          (routine < routine_count &&
                           model->routines.items[routine].start <= variables[variable].key);
        put_number(
            out, pdb->records[is_routine ? routine++ : variables[variable++].symbol].public_at, 4);
        buffer_drain(out);
    }
    free(variables);
}

struct buckets {
    uint8_t bitmap[BITMAP_SIZE];
    uint32_t starts[BUCKETS];
    size_t count;
};

static void find_buckets(const struct pdb_entry *entries, size_t count, struct buckets *buckets)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bucket = entries[i].key >> LENGTH_BITS;
        if (i && bucket == entries[i - 1].key >> LENGTH_BITS)
            continue;
        buckets->bitmap[bucket / 8] |= (uint8_t)(1U << bucket % 8);
        buckets->starts[buckets->count++] = (uint32_t)(i * ENTRY_SIZE_IN_MEMORY);
    }
}

static void put_table(const struct pdb *pdb, bool of_publics, const struct buckets *buckets,
                      struct buffer *out)
{
    size_t count = symbol_count(pdb->model);
    put_number(out, UINT32_MAX, 4);
    put_number(out, TABLE_VERSION, 4);
    put_number(out, count * ENTRY_SIZE, 4);
    put_number(out, BITMAP_SIZE + 4 * buckets->count, 4);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&pdb->records[pdb->by_name[MIN(i + 16, count - 1)].symbol]);
        struct pdb_records records = pdb->records[pdb->by_name[i].symbol];
        put_number(out, (of_publics ? records.public_at : records.global_at) + 1, 4);
        put_number(out, 1, 4); /* the count of references */
        buffer_drain(out);
    }
    put_bytes(out, buckets->bitmap, BITMAP_SIZE);
    put_bytes(out, buckets->starts, 4 * buckets->count);
}

void pdb_write_tables(const struct pdb *pdb, struct msf_writer *writer)
{
    struct buffer *out = &writer->buffer;
    struct buckets buckets = {0};
    size_t count = symbol_count(pdb->model);
    find_buckets(pdb->by_name, count, &buckets);
    put_table(pdb, false, &buckets, out);
    msf_end_stream(writer, STREAM_GLOBALS);

    put_number(out, TABLE_HEADER_SIZE + count * ENTRY_SIZE + BITMAP_SIZE + 4 * buckets.count, 4);
    put_number(out, 4 * count, 4);
    put_zeros(out, PUBLICS_HEADER_SIZE - 8); /* no thunks */
    put_table(pdb, true, &buckets, out);
    put_address_map(pdb, out);
    msf_end_stream(writer, STREAM_PUBLICS);
}
