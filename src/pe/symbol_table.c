/* The COFF symbol and string tables. They lie inside a last section, so that an overlay still
 * starts where the sections end, and a tool that appends a section later overwrites nothing. */
#include <stdio.h>

#include "pe/headers.h"

enum { STRINGS_SIZE_FIELD = 4 };

static void set_long_name(struct pe_headers *headers, size_t section, uint64_t offset)
{
    char name[24] = {0};
    snprintf(name, sizeof name, "/%" PRIu64, offset);
    memcpy(headers->bytes + headers->old->table_at + SECTION_HEADER_SIZE * section, name,
           SECTION_SHORT_NAME_SIZE);
}

/* A header has only seven digits to point at its name, so all section names come first. */
static void put_section_names(struct pe_headers *headers, struct text old_strings,
                              struct buffer *names)
{
    const struct pe_image *old = headers->old;
    for (size_t i = 0; i < old->layout.count; i++) {
        uint32_t offset =
            pe_long_name_offset((char *)headers->bytes + old->table_at + SECTION_HEADER_SIZE * i);
        if (offset && offset < old_strings.size) {
            set_long_name(headers, i, STRINGS_SIZE_FIELD + names->count);
            put_string(names, text_of(old_strings.at + offset));
        }
    }
    for (size_t i = 0; i < headers->added_count; i++) {
        if (strlen(headers->added[i].name) > SECTION_SHORT_NAME_SIZE) {
            set_long_name(headers, old->layout.count + i, STRINGS_SIZE_FIELD + names->count);
            put_string(names, text_of(headers->added[i].name));
        }
    }
}

static void shift_name(uint8_t *record, size_t shift)
{
    if (!load32(record) && load32(record + 4))
        store(record + 4, load32(record + 4) + shift, 4);
}

static void shift_names(uint8_t *records, size_t count, size_t shift)
{
    for (size_t i = 0; i < count; i += 1U + records[i * SYMBOL_SIZE + SYMBOL_AUXILIARY_COUNT]) {
        uint8_t *record = records + i * SYMBOL_SIZE;
        shift_name(record, shift);
        /* GNU tools put a long file name in the string table too. */
        if (record[SYMBOL_CLASS] == SYMBOL_FILE && record[SYMBOL_AUXILIARY_COUNT] && i + 1 < count)
            shift_name(record + SYMBOL_SIZE, shift);
    }
}

static bool adds_anything(const struct pe_headers *headers, const struct pe_symbols *symbols)
{
    bool has_long_name = false;
    for (size_t i = 0; i < headers->added_count; i++)
        has_long_name |= strlen(headers->added[i].name) > SECTION_SHORT_NAME_SIZE;
    return symbols->count || has_long_name;
}

bool pe_put_symbol_table(struct pe_headers *headers, const struct pe_symbols *symbols,
                         struct buffer *out, m2d_report *report)
{
    const struct pe_image *old = headers->old;
    if (!adds_anything(headers, symbols))
        return true;
    size_t old_records_size = (size_t)SYMBOL_SIZE * old->symbol_count;
    uint8_t *table =
        view_load(&old->file, old->symbols_at, old_records_size + old->strings_size, report);
    if (!table)
        return false;
    struct text old_strings = {(char *)table + old_records_size, old->strings_size};
    struct buffer names = {0};
    put_section_names(headers, old_strings, &names);
    shift_names(table, old->symbol_count, names.count);
    if (old->symbol_count)
        put_text(&names, text_after(old_strings, STRINGS_SIZE_FIELD));

    uint64_t start = buffer_position(out), first_string = STRINGS_SIZE_FIELD + names.count;
    put_bytes(out, table, old_records_size);
    if (symbols->count)
        symbols->write_records(symbols->context, first_string, out);
    put_number(out, first_string + symbols->strings_size, STRINGS_SIZE_FIELD);
    put_text(out, buffer_text(&names));
    if (symbols->count)
        symbols->write_strings(symbols->context, out);
    pe_end_section(headers, ".symtab", SECTION_READ_ONLY | SECTION_DISCARDABLE, start, out);
    headers->symbols_at = start;
    pe_set_field(headers, PE_SYMBOLS_AT, start, 4);
    pe_set_field(headers, PE_SYMBOL_COUNT, old->symbol_count + symbols->count, 4);
    free(table);
    return buffer_close(&names);
}
