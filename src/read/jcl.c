/* The JCL's debug data: a .jdbg file, or a JCLDEBUG section. It is a map's code segments, packed
 * into four tables whose rows give the differences from the row before. docs/inputs.md has the
 * layout. */
#include "base/cursor.h"
#include "base/parallel.h"
#include "read/delphi_names.h"
#include "read/name_decoder.h"
#include "read/source.h"

enum {
    VERSION = 1,
    HEADER_SIZE = 34,
    FIRST_RVA = 0x1000,
    END_OF_TABLE = INT32_MAX,
    LONGEST_WORD = 4096
};
static const char SIGNATURE[] = "JDBG";

enum table { UNITS, FILES, SYMBOLS, LINES, WORDS, TABLE_COUNT };
enum { WORD_IS_MASKED = 1, WORD_HAS_AT = 2, MASK = 0xAA };

struct row {
    uint32_t rva, first, second;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

struct jcl {
    struct source *source;
    struct model *model;
    m2d_report *report;
    struct cursor tables[TABLE_COUNT];
    struct name_decoder decoder;
    struct buffer name;
    struct dropped dropped;
    bool has_entry;
};

static struct name_decoder new_decoder(const struct source *source)
{
    return (struct name_decoder){.encoding = source->encoding, .is_mostly_utf8 = true};
}

static bool damaged(const struct jcl *jcl, const char *fault)
{
    return FAIL(jcl->report, jcl->source->file.path,
                "the JCL debug data is damaged or cut short: %s\nMake it again from the map.",
                fault);
}

/* Advances `row`, which starts as FIRST_RVA and zeros. False at the end of the table or the
 * data. */
static inline bool next_row(struct jcl *jcl, enum table table, struct row *row)
{
    struct cursor *in = &jcl->tables[table];
    uint32_t step = (uint32_t)take_uleb(in);
    if (step == END_OF_TABLE)
        return false;
    row->rva += step;
    row->first += (uint32_t)take_uleb(in);
    if (table == SYMBOLS)
        row->second += (uint32_t)take_uleb(in);
    jcl->has_entry |= jcl->source->image && row->rva == jcl->source->image->entry;
    return !in->is_short;
}

static bool read_rows(struct jcl *jcl, enum table table, struct rows *rows)
{
    for (struct row row = {.rva = FIRST_RVA}; next_row(jcl, table, &row);)
        if (!ARRAY_PUSH(*rows, row))
            return false;
    return ARRAY_SORT(*rows);
}

/* Six bits for each letter, digit and underscore, up to a zero. This stores eight characters at a
 * time, so it may write seven past the end that it returns. */
static uint8_t *store_packed_word(uint8_t *at, struct cursor in)
{
    static const char alphabet[] =
        " 0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
    enum { AT_ONCE = 8, BYTES_AT_ONCE = 6 };
    const uint64_t lowest_bits = 0x041041041041;
    for (;; at += AT_ONCE, skip(&in, MIN(in.size, (size_t)BYTES_AT_ONCE))) {
        uint64_t bits = in.size >= sizeof bits ? load64(in.at) : in.size ? load(in.at, in.size) : 0;
#pragma GCC unroll 8
        for (int i = 0; i < AT_ONCE; i++)
            at[i] = (uint8_t)alphabet[bits >> 6 * i & 63];
        uint64_t zeros = (bits - lowest_bits) & ~bits & lowest_bits << 5;
        if (zeros)
            return at + __builtin_ctzll(zeros) / 6;
    }
}

/* A word is packed, or is masked bytes. */
static void put_word(struct jcl *jcl, uint32_t word)
{
    struct cursor in = cursor_at(jcl->tables[WORDS], word - 1);
    uint8_t *at = word ? buffer_room(&jcl->name, 2 * LONGEST_WORD) : NULL;
    if (!at)
        return;
    jcl->tables[WORDS].is_short |= !in.size;
    in.size = MIN(in.size, (size_t)LONGEST_WORD);
    uint8_t kind = in.size ? *in.at : 0;
    skip(&in, kind == WORD_IS_MASKED || kind == WORD_HAS_AT);
    if (kind == WORD_HAS_AT)
        *at++ = '@';
    for (uint8_t byte; kind == WORD_IS_MASKED && (byte = take8(&in));)
        *at++ = byte == MASK ? byte : byte ^ MASK;
    buffer_advance(&jcl->name, kind == WORD_IS_MASKED ? at : store_packed_word(at, in));
}

/* The name of one word, or of two with a dot between. */
static bool take_name(struct jcl *jcl, struct row row, struct text *name)
{
    jcl->name.count = 0;
    put_word(jcl, row.first);
    if (row.second)
        put_number(&jcl->name, '.', 1);
    put_word(jcl, row.second);
    *name = buffer_text(&jcl->name);
    return !jcl->name.has_failed &&
           (decode_name(&jcl->decoder, name) ||
            name_decoder_fail(&jcl->decoder, *name, jcl->source->file.path, 0, jcl->report));
}

static bool is_code(const struct model *model, uint32_t rva)
{
    const struct section *section = section_at(&model->layout, rva);
    return section && section_is_code(section);
}

/* Units have no size: each runs to the next. Of two at one address, the earlier is empty. */
static bool read_units(struct jcl *jcl)
{
    struct rows rows = {0};
    struct text name;
    bool succeeded = read_rows(jcl, UNITS, &rows);
    for (size_t i = 0; succeeded && i < rows.count; i++) {
        struct row row = rows.items[i];
        if (!is_code(jcl->model, row.rva) || !row.first ||
            (i + 1 < rows.count && rows.items[i + 1].rva == row.rva))
            continue;
        uint32_t unit = take_name(jcl, row, &name)
                            ? model_add_unit(jcl->model, without_package_dot(name), LANGUAGE_PASCAL)
                            : NONE;
        succeeded = unit != NONE && model_add_range(jcl->model, unit, row.rva, UINT32_MAX);
    }
    free(rows.items);
    return succeeded && model_settle_ranges(jcl->model);
}

static bool add_symbol(struct jcl *jcl, struct row row, uint32_t unit)
{
    struct model *model = jcl->model;
    struct text name;
    if (!take_name(jcl, row, &name))
        return false;
    struct text own = without_unit(without_package_dot(name), model->units.items[unit].name);
    if (own.size + 1 == name.size || is_delphi_data(own))
        return ARRAY_PUSH(model->routines, (struct routine){.start = row.rva});
    return qualify(model, unit, &own) &&
           ARRAY_PUSH(model->routines, (struct routine){.start = row.rva, .name = own});
}

static bool read_symbols(struct jcl *jcl)
{
    const struct range *range = NULL;
    for (struct row row = {.rva = FIRST_RVA}; next_row(jcl, SYMBOLS, &row);) {
        range = model_range_at(jcl->model, row.rva, range);
        jcl->dropped.symbols += !range;
        if (range && !add_symbol(jcl, row, range->unit))
            return false;
    }
    return true;
}

/* A file holds from its address on, within its unit. The rows at the very start are those that the
 * map gave the offset 0, for lines with no code. */
static bool add_lines(struct jcl *jcl, struct rows *files)
{
    struct model *model = jcl->model;
    const struct range *range = NULL;
    uint32_t index = NONE;
    struct text path;
    for (struct row row = {.rva = FIRST_RVA}; next_row(jcl, LINES, &row);) {
        range = model_range_at(model, row.rva, range);
        if (index >= files->count || row.rva < files->items[index].rva ||
            (index + 1 < files->count && row.rva >= files->items[index + 1].rva))
            index = ARRAY_FIND(*files, row.rva);
        struct row *file = index < files->count ? &files->items[index] : NULL;
        if (!range || !file || !file->first || file->rva < range->start || row.rva == FIRST_RVA ||
            row.first - 1 >= INT32_MAX) {
            jcl->dropped.lines++;
            continue;
        }
        /* A file's row has no second word, so that holds its number in the model, plus one. */
        if (!file->second &&
            !(take_name(jcl, *file, &path) && (file->second = names_add(&model->files, path) + 1)))
            return false;
        if (!line_table_add(&model->lines, (struct line){row.rva, row.first, file->second - 1}))
            return false;
    }
    return true;
}

static bool read_lines(struct jcl *jcl)
{
    struct rows files = {0};
    bool succeeded = read_rows(jcl, FILES, &files) &&
                     ARRAY_RESERVE(jcl->model->lines, jcl->tables[LINES].size / 2) &&
                     add_lines(jcl, &files);
    free(files.items);
    return succeeded;
}

static void free_scratch(struct jcl *jcl)
{
    name_decoder_free(&jcl->decoder);
    buffer_close(&jcl->name);
}

/* One task reads the symbols and one the lines, each with a copy of the reader. */
static bool read_large_table(void *context, size_t task, m2d_report *report)
{
    struct jcl *readers = context, jcl = readers[task];
    jcl.report = report;
    bool succeeded = task ? read_lines(&jcl) : read_symbols(&jcl);
    free_scratch(&jcl);
    readers[task] = jcl;
    return succeeded;
}

static bool read_large_tables(struct jcl *jcl)
{
    enum { WORTH_A_THREAD = 64 << 10 };
    struct source *source = jcl->source;
    struct jcl readers[2] = {*jcl, *jcl};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        readers[i].decoder = new_decoder(source);
        readers[i].name = (struct buffer){0};
    }
    bool succeeded =
        parallel_run(COUNT_OF(readers), source->file.size < WORTH_A_THREAD ? 1 : source->threads,
                     read_large_table, readers, jcl->report);
    for (const struct jcl *reader = readers; reader < readers + COUNT_OF(readers); reader++) {
        for (size_t i = 0; i < TABLE_COUNT; i++)
            jcl->tables[i].is_short |= reader->tables[i].is_short;
        jcl->has_entry |= reader->has_entry;
        source->dropped.symbols += reader->dropped.symbols;
        source->dropped.lines += reader->dropped.lines;
    }
    return succeeded;
}

static bool has_right_checksum(struct cursor data, uint32_t stored)
{
    uint32_t sum = 0 - stored;
    while (data.size >= 4)
        sum += take32(&data);
    return (sum >> 8 | sum << 24) == stored;
}

static bool read_header(struct jcl *jcl, struct cursor data)
{
    struct cursor in = cursor_at(data, strlen(SIGNATURE));
    uint32_t starts[TABLE_COUNT];
    uint8_t version = take8(&in);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        starts[i] = take32(&in);
    skip(&in, 4); /* the module's name */
    uint32_t checksum = take32(&in);
    if (take8(&in) && !has_right_checksum(data, checksum))
        return damaged(jcl, "its checksum is wrong");
    if (in.is_short || version != VERSION)
        return damaged(jcl, "its header is not that of version 1");
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        uint64_t end = i + 1 < TABLE_COUNT && starts[i + 1] > starts[i] ? starts[i + 1] : data.size;
        jcl->tables[i] = cursor_slice(data, starts[i], end - starts[i]);
        if (starts[i] < HEADER_SIZE || jcl->tables[i].is_short)
            return damaged(jcl, "a table lies outside it");
    }
    return true;
}

/* Without its image: one section of code, which ends shortly after the last symbol or line. */
static void imagine_layout(struct jcl *jcl)
{
    enum { LAST_ROUTINE_SIZE = 16 };
    struct jcl copy = *jcl;
    uint32_t last = FIRST_RVA;
    for (enum table table = SYMBOLS; table <= LINES; table++)
        for (struct row row = {.rva = FIRST_RVA}; next_row(&copy, table, &row);)
            last = row.rva < PE_MAX_IMAGE_SIZE ? MAX(last, row.rva) : last;
    layout_append(&jcl->model->layout, ".text", FIRST_RVA, last - FIRST_RVA + LAST_ROUTINE_SIZE,
                  true);
}

/* The data has no id. But Delphi puts the entry point after all other code, where any change moves
 * it. */
static bool check_fit(const struct jcl *jcl)
{
    const struct model *model = jcl->model;
    const struct pe_image *image = jcl->source->image;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (jcl->tables[i].is_short)
            return damaged(jcl, i == WORDS ? "a name lies outside it" : "a table has no end");
    if (image && jcl->source->dropped.symbols > model->routines.count)
        return source_mismatch(jcl->source, jcl->report,
                               "%" PRIu64 " of its symbols lie outside the image's code",
                               jcl->source->dropped.symbols);
    return !image || !image->entry || jcl->source->origin == ORIGIN_EMBEDDED || jcl->has_entry ||
           source_mismatch(jcl->source, jcl->report,
                           "it has no routine at the image's entry point, RVA %#" PRIx32,
                           image->entry);
}

static bool read_jcl(struct source *source, struct model *model, m2d_report *report)
{
    struct jcl jcl = {
        .source = source, .model = model, .report = report, .decoder = new_decoder(source)};
    uint8_t *data = view_load(&source->file, 0, source->file.size, report);
    bool succeeded = data && read_header(&jcl, cursor_over(data, (size_t)source->file.size));
    if (succeeded && !source->image)
        imagine_layout(&jcl);
    succeeded = succeeded && read_units(&jcl) && read_large_tables(&jcl) && check_fit(&jcl);
    free_scratch(&jcl);
    free(data);
    return succeeded;
}

static bool is_jcl(const struct file_head *head)
{
    return text_starts(head->bytes, SIGNATURE);
}

static struct view jcl_within(const struct pe_image *holder)
{
    const struct section *section = section_named(&holder->layout, JCL_SECTION);
    return section ? pe_section_view(holder, section) : view_empty(&holder->file);
}

const struct source_kind JCL_SOURCE = {
    .name = "JCL debug data",
    .extension = ".jdbg",
    .recognise = is_jcl,
    .embedded_in = jcl_within,
    .rank = RANK_DIGEST_OF_MAP,
    .naming = NAMING_DECLARED,
    .max_gigabytes = 2,
    .line_advice = "Make the JCL data from a detailed map of a build with debug information.",
    .read = read_jcl,
};
