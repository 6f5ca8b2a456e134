/* The COFF symbol table as a source. In a Free Pascal debug build it lists the routines of the
 * precompiled units too, which the compiler's own debug information leaves out. */
#include "base/path.h"
#include "demangle/fpc.h"
#include "read/name_decoder.h"
#include "read/source.h"

enum { VALUE_AT = 8, SECTION_AT = 12, LONGEST_NAME = 4096 };

struct coff_symbol {
    uint32_t rva;
    struct text name, file; /* within the table */
};

struct coff_reader {
    struct source *source;
    struct model *model;
    m2d_report *report;
    struct pe_image holder;
    struct cursor strings;
    ARRAY(struct coff_symbol) symbols;
    struct fpc_routines routines;
    struct name_decoder decoder;
    struct buffer scratch;
};

/* A name of more than eight bytes is an offset among the strings, behind four zeros. */
static struct text name_of(const struct coff_reader *reader, struct cursor field)
{
    if (field.size >= 8 && !load32(field.at))
        field = cursor_at(reader->strings, load32(field.at + 4));
    field.size = MIN(field.size, (size_t)LONGEST_NAME);
    return take_string(&field);
}

/* Sections, local labels, and the linker's marks for where something starts or ends. */
static bool is_mark(struct text name)
{
    return !name.size || *name.at == '.' ||
           (text_starts(name, "_$") && !text_starts(name, "_$dll$")) ||
           text_starts(name, "DEBUGSTART_") || text_starts(name, "DEBUGEND_") ||
           (text_starts(name, "__") && text_ends(name, "__")) || text_ends(name, "etext");
}

static bool list_symbols(struct coff_reader *reader, struct cursor in)
{
    const struct layout *layout = &reader->holder.layout;
    struct text file = text_of("");
    while (in.size >= SYMBOL_SIZE) {
        const uint8_t *record = take_bytes(&in, SYMBOL_SIZE).at;
        struct cursor further =
            take_bytes(&in, (size_t)SYMBOL_SIZE * record[SYMBOL_AUXILIARY_COUNT]);
        uint32_t section = load16(record + SECTION_AT) - 1U, offset = load32(record + VALUE_AT);
        if (record[SYMBOL_CLASS] == SYMBOL_FILE)
            file = unit_name_of_file(name_of(reader, further));
        if ((record[SYMBOL_CLASS] != SYMBOL_EXTERNAL && record[SYMBOL_CLASS] != SYMBOL_STATIC) ||
            section >= layout->count || offset >= layout->items[section].size)
            continue;
        struct coff_symbol symbol = {layout->items[section].rva + offset,
                                     name_of(reader, cursor_over(record, 8)), file};
        const struct section *own = section_at(&reader->model->layout, symbol.rva);
        bool is_code = own && section_is_code(own);
        bool is_variable =
            own && (text_starts(symbol.name, "U_$") || text_starts(symbol.name, "TC_$"));
        if (is_mark(symbol.name) || (!is_code && !is_variable))
            reader->source->dropped.symbols++;
        else if (!ARRAY_PUSH(reader->symbols, symbol) ||
                 (is_code && !fpc_routines_add(&reader->routines, symbol.name)))
            return false;
    }
    return ARRAY_SORT(reader->symbols) &&
           fpc_routines_index(&reader->routines, reader->source->threads);
}

static bool decode(struct coff_reader *reader, struct text *name)
{
    return !reader->scratch.has_failed &&
           (decode_name(&reader->decoder, name) ||
            name_decoder_fail(&reader->decoder, *name, reader->source->file.path, 0,
                              reader->report));
}

/* A Free Pascal routine whose name has no unit belongs to that of the routine before it. */
static uint32_t unit_of(struct coff_reader *reader, const struct coff_symbol *symbol,
                        uint32_t previous)
{
    struct model *model = reader->model;
    bool is_pascal = reader->routines.all.count;
    struct text name = is_pascal ? fpc_unit(symbol->name) : symbol->file;
    if (!name.size && is_pascal && previous != NONE)
        return previous;
    size_t known = model->units.count;
    name = name.size ? name : text_of("unknown");
    uint32_t unit = decode(reader, &name)
                        ? model_add_unit(model, name, is_pascal ? LANGUAGE_PASCAL : LANGUAGE_CXX)
                        : NONE;
    if (unit == known && is_pascal)
        names_lower(&model->unit_names, unit);
    return unit;
}

static bool add_symbols(struct coff_reader *reader)
{
    struct model *model = reader->model;
    uint32_t unit = NONE;
    FOR_EACH (const struct coff_symbol, symbol, reader->symbols) {
        struct text name = symbol->name;
        if (!model->layout.is64 && !reader->routines.all.count)
            text_take(&name, "_"); /* C's prefix on Win32 */
        reader->scratch.count = 0;
        fpc_demangle(&reader->routines, name, &reader->scratch);
        name = buffer_text(&reader->scratch);
        const struct section *section = section_at(&model->layout, symbol->rva);
        if ((unit = unit_of(reader, symbol, unit)) == NONE || !decode(reader, &name) ||
            !(section_is_code(section)
                  ? model_add_routine(model, symbol->rva, 0, name) &&
                        model_add_range(
                            model, unit, symbol->rva,
                            (symbol + 1 == symbol_limit ? section_end(section) : symbol[1].rva) -
                                symbol->rva)
                  : model_add_variable(model, unit, symbol->rva, name)))
            return false;
    }
    return true;
}

static bool read_coff_symbols(struct source *source, struct model *model, m2d_report *report)
{
    struct coff_reader reader = {source, model, report,
                                 .decoder = {.encoding = source->encoding, .is_mostly_utf8 = true}};
    if (!pe_open(&reader.holder, &source->file, report))
        return false;
    model->layout = source->image ? source->image->layout : reader.holder.layout;
    size_t records_size = (size_t)SYMBOL_SIZE * reader.holder.symbol_count;
    uint8_t *table = view_load(&source->file, reader.holder.symbols_at,
                               records_size + reader.holder.strings_size, report);
    if (!table)
        return false;
    reader.strings = cursor_over(table + records_size, reader.holder.strings_size);
    bool succeeded =
        list_symbols(&reader, cursor_over(table, records_size)) && add_symbols(&reader);
    free(table);
    free(reader.symbols.items);
    fpc_routines_free(&reader.routines);
    name_decoder_free(&reader.decoder);
    buffer_close(&reader.scratch);
    return succeeded;
}

static struct view symbols_within(const struct pe_image *holder)
{
    return holder->symbol_count ? holder->file : view_empty(&holder->file);
}

const struct source_kind COFF_SOURCE = {
    .name = "COFF symbols",
    .embedded_in = symbols_within,
    .is_the_compilers = true,
    .rank = RANK_DIGEST_OF_MAP,
    .naming = NAMING_CASELESS,
    .max_gigabytes = 4,
    .line_advice = "COFF symbols never have any. Compile with -gw3 or -g.",
    .read = read_coff_symbols,
};
