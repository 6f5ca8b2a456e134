/* The maps of Free Pascal's own linker and of GNU ld, which have the same rows:
 *
 *     .text           0x00401000  0x9050          an output section
 *      .text.n_name   0x00401560    0x60 a.o      an input section; a long name has its own row
 *                     0x00401560        NAME      a symbol
 *
 * Free Pascal gives each routine and variable a section. Private ones have no symbol, so the names
 * come from the sections. Symbols count only in other sections, such as those of C objects. */
#include <stdio.h>

#include "base/parallel.h"
#include "base/path.h"
#include "demangle/fpc.h"
#include "read/line_reader.h"
#include "read/source.h"

enum { LD_FILE_ALIGNMENT = 512, LD_SIZE_SLACK = 16 };
static const char FPC_MAP_HEADING[] = "Memory map (ImageBase=",
                  LD_MAP_HEADING[] = "Linker script and memory map";

enum { MAX_SHARES = 16, SMALLEST_SHARE = 4096 };
enum holds { HOLDS_NOTHING, HOLDS_CODE, HOLDS_DATA, HOLDS_CONSTANTS };

struct output_section {
    char name[SECTION_NAME_SIZE];
    uint64_t address, size;
    uint64_t reach; /* the end of the last row in it */
    enum holds holds;
    bool is_compared;
};

struct ld_map {
    struct source *source;
    struct model *model;
    struct line_reader reader;
    struct fpc_routines routines;
    struct output_section output;
    struct buffer wrapped; /* the name of a section whose numbers are on the next row */
    size_t wrapped_indent;
    uint32_t unit; /* of the last input section, if its symbols count; otherwise NONE */
    bool is_seen[MAX_SECTIONS];
    bool has_entry, has_end;
};

static bool is_gnu(const struct ld_map *map)
{
    return map->source->kind == &GNU_MAP_SOURCE;
}

/* Returns the number of digits, or 0 with nothing taken. */
static unsigned take_number(struct text *row, uint64_t *value)
{
    const char *at = row->at;
    if (!row->size)
        return 0;
    scan_blanks(&at);
    unsigned digits = scan_char(&at, '0') && scan_char(&at, 'x') ? scan_hex(&at, value) : 0;
    if (!digits || (at < text_end(*row) && !is_blank(*at)))
        return 0;
    *row = text_between(at, text_end(*row));
    return digits;
}

static bool mismatch(struct ld_map *map, const char *how)
{
    bool is_dll = map->source->image->characteristics & PE_IS_DLL;
    return source_mismatch(
        map->source, map->reader.report,
        "section %s has %" PRIu64 " bytes at %#" PRIx64 " in the map, and the image %s%s",
        map->output.name, map->output.size, map->output.address, how,
        is_gnu(map) && is_dll
            ? " (GNU ld's map of a DLL can be that of the first of two passes: link with -Xi)"
            : "");
}

/* ld rounds a section's size up in the map, but not in the image. There, the code's last row
 * tells. */
static bool check_size(struct ld_map *map)
{
    const struct output_section *output = &map->output;
    if (!output->is_compared)
        return true;
    uint64_t size =
        section_at(&map->model->layout, output->address - map->model->layout.base)->size;
    uint64_t filled = output->reach - output->address;
    bool is_rounded =
        is_gnu(map) && align_up(size, LD_FILE_ALIGNMENT) == output->size &&
        (output->holds != HOLDS_CODE || (filled <= size && size - filled < LD_SIZE_SLACK));
    char how[64];
    snprintf(how, sizeof how, "has %" PRIu64, size);
    return size == output->size || is_rounded || mismatch(map, how);
}

static void imagine_section(struct ld_map *map, unsigned digits)
{
    struct layout *layout = &map->model->layout;
    const struct output_section *output = &map->output;
    if (!layout->count)
        *layout = (struct layout){.base = output->address - PE_PAGE_SIZE,
                                  .is64 = digits > 8,
                                  .machine = digits > 8 ? MACHINE_X64 : MACHINE_X86};
    layout_append(layout, output->name, output->address - layout->base, output->size,
                  output->holds == HOLDS_CODE);
}

/* Debug sections may have been stripped since, and resources edited. */
static bool is_comparable(struct text name)
{
    static const char *const others[] = {".debug",         ".zdebug", ".stab",
                                         ".gnu_debuglink", ".rsrc",   ".reloc"};
    return !text_starts_any(name, others, COUNT_OF(others));
}

static bool start_output(struct ld_map *map, struct text name, struct text row)
{
    struct output_section *output = &map->output;
    if (!check_size(map))
        return false;
    *output = (struct output_section){0};
    snprintf(output->name, sizeof output->name, "%.*s", TEXT_ARGS(name));
    unsigned digits = take_number(&row, &output->address);
    if (!digits || !take_number(&row, &output->size))
        return row_malformed(&map->reader, row, ".text 0x00401000 0x9050");
    output->reach = output->address;
    if (!output->size || !is_comparable(name))
        return true;
    output->holds = text_is(name, ".text")                            ? HOLDS_CODE
                    : text_is(name, ".rdata")                         ? HOLDS_CONSTANTS
                    : text_is(name, ".data") || text_is(name, ".bss") ? HOLDS_DATA
                                                                      : HOLDS_NOTHING;
    if (!map->source->image) {
        imagine_section(map, digits);
        return true;
    }
    const struct layout *layout = &map->model->layout;
    const struct section *section = section_at(layout, output->address - layout->base);
    if (!section || layout->base + section->rva != output->address)
        return mismatch(map, "has none there");
    output->is_compared = map->is_seen[section - layout->items] = true;
    return true;
}

/* An object is a.o, lib.a(member.o), or *Internal* for the linker's own code. */
static struct text object_name(struct text object)
{
    const char *member = text_ends(object, ")") ? text_find_last(object, "(") : NULL;
    struct text name =
        name_stem(source_path_name(member ? text_between(object.at, member) : object));
    return text_starts(name, "*") || !name.size ? text_of("linker") : name;
}

static uint32_t add_unit(struct ld_map *map, struct text name)
{
    size_t known = map->model->units.count;
    uint32_t unit =
        row_decode(&map->reader, &name) ? model_add_unit(map->model, name, LANGUAGE_PASCAL) : NONE;
    if (unit == known)
        names_lower(&map->model->unit_names, unit);
    return unit;
}

static bool is_variable(const struct ld_map *map, struct text name)
{
    if (text_starts(name, "TC_$") || text_starts(name, "U_$") || text_starts(name, "u_$"))
        return true;
    return map->output.holds == HOLDS_DATA && !text_find(name, "$") && !text_starts(name, ".") &&
           !text_starts(name, "__");
}

/* The name stays mangled until all are known. */
static bool add_symbol(struct ld_map *map, uint32_t unit, uint64_t address, uint64_t size,
                       struct text name)
{
    struct model *model = map->model;
    uint64_t rva = address - model->layout.base;
    if (!section_at(&model->layout, rva) ||
        (map->output.holds != HOLDS_CODE && !is_variable(map, name))) {
        map->source->dropped.symbols++;
        return true;
    }
    if (!row_decode(&map->reader, &name))
        return false;
    if (map->output.holds != HOLDS_CODE)
        return model_add_variable(model, unit, (uint32_t)rva, name);
    return model_add_routine(model, (uint32_t)rva, (uint32_t)MIN(size, UINT32_MAX), name) &&
           fpc_routines_add(&map->routines, model->routines.items[model->routines.count - 1].name);
}

static bool read_input(struct ld_map *map, struct text name, struct text row)
{
    uint64_t address, size;
    map->unit = NONE;
    if (!take_number(&row, &address) || !take_number(&row, &size))
        return *name.at != '.' ||
               row_malformed(&map->reader, row, ".text.n_name 0x00401560 0x60 unit.o");
    map->output.reach = MAX(map->output.reach, address + size);
    if (!size || !map->output.holds || *name.at == '*')
        return true;
    struct text object = object_name(text_trim(row));
    const char *mark = text_find(name, ".n_");
    struct text own = text_between(mark ? mark + 3 : text_end(name), text_end(name));
    if (mark && map->output.holds != HOLDS_CODE && !is_variable(map, own)) {
        map->source->dropped.symbols++;
        return true;
    }
    /* On Win32 some names get the C prefix. */
    if (text_starts(own, "_") && !text_starts(object, "_") && !map->model->layout.is64 &&
        fpc_unit(own).size > 1)
        text_take(&own, "_");
    struct text own_unit = fpc_unit(own);
    uint32_t unit = add_unit(map, own_unit.size ? own_unit : object);
    if (unit == NONE ||
        (map->output.holds == HOLDS_CODE &&
         !model_add_range(map->model, unit, address - map->model->layout.base, size)))
        return false;
    map->unit = own.size ? NONE : unit;
    return !own.size || add_symbol(map, unit, address, size, own);
}

/* ld's script also shows here: assignments, and data such as "0x00401000 0x4 LONG 0x0". */
static bool read_symbol(struct ld_map *map, struct text row)
{
    uint64_t address, size;
    if (!take_number(&row, &address) || !row.size)
        return is_gnu(map) || row_malformed(&map->reader, row, "0x00401560 NAME");
    if (take_number(&row, &size)) {
        map->output.reach = MAX(map->output.reach, address + size);
        return true;
    }
    map->has_entry |=
        map->source->image && address - map->model->layout.base == map->source->image->entry;
    struct text name = text_take_word(&row);
    return map->unit == NONE || row.size || add_symbol(map, map->unit, address, 0, name);
}

static bool read_section(struct ld_map *map, size_t indent, struct text name, struct text numbers)
{
    map->unit = NONE;
    return indent ? read_input(map, name, numbers)
                  : *name.at != '.' || start_output(map, name, numbers);
}

static bool read_row(struct ld_map *map, struct text row)
{
    size_t indent = row_indent(&map->reader, row);
    struct text wrapped = buffer_text(&map->wrapped);
    map->wrapped.count = 0;
    if (indent > 1)
        return wrapped.size ? read_section(map, map->wrapped_indent, wrapped, row)
                            : read_symbol(map, row);
    if (text_starts(wrapped, ".") && map->wrapped_indent)
        return row_malformed(&map->reader, row, "0x00401560 0x60 unit.o");
    map->has_end |= text_starts(row, "OUTPUT(");
    struct text name = text_take_word(&row);
    if (row.size)
        return read_section(map, indent, name, row);
    /* ld lists an empty output section with no numbers, and its patterns, as in *(.text). */
    if (!text_starts(name, "*(") && (indent || *name.at == '.'))
        put_text(&map->wrapped, name);
    map->wrapped_indent = indent;
    return !map->wrapped.has_failed;
}

static bool is_whole(const struct ld_map *map)
{
    static const char *const needed[] = {".text", ".data", ".rdata", ".bss", ".idata"};
    const struct layout *layout = &map->model->layout;
    if (is_gnu(map))
        return map->has_end;
    for (size_t i = 0; i < COUNT_OF(needed) && map->source->image; i++) {
        const struct section *section = section_named(layout, needed[i]);
        if (section && !map->is_seen[section - layout->items])
            return false;
    }
    return *map->output.name && !map->wrapped.count &&
           map->output.reach + LD_SIZE_SLACK > map->output.address + map->output.size;
}

struct demangling {
    const struct ld_map *map;
    size_t share_count;
    struct pool pools[MAX_SHARES];
};

/* The routines and then the variables, taken as one row, are shared out among threads. */
static bool demangle_share(void *context, size_t share, m2d_report *report)
{
    (void)report;
    struct demangling *work = context;
    struct model *model = work->map->model;
    size_t routines = model->routines.count, all = routines + model->variables.count;
    struct buffer scratch = {0};
    struct pool pool = {0};
    for (size_t i = all * share / work->share_count;
         i < all * (share + 1) / work->share_count && !scratch.has_failed; i++) {
        struct text *name = i < routines ? &model->routines.items[i].name
                                         : &model->variables.items[i - routines].name;
        scratch.count = 0;
        fpc_demangle(&work->map->routines, *name, &scratch);
        *name = buffer_text(&scratch);
        scratch.has_failed |= !pool_keep(&pool, name);
    }
    work->pools[share] = pool;
    return buffer_close(&scratch);
}

static bool demangle_all(struct ld_map *map, m2d_report *report)
{
    size_t wanted = MIN(map->source->threads, map->model->routines.count / SMALLEST_SHARE);
    struct demangling work = {.map = map, .share_count = MAX(1, MIN(wanted, (size_t)MAX_SHARES))};
    bool succeeded =
        fpc_routines_index(&map->routines, map->source->threads) &&
        parallel_run(work.share_count, map->source->threads, demangle_share, &work, report);
    /* It holds only the mangled names. */
    pool_free(&map->model->pool);
    for (size_t i = 0; i < work.share_count; i++)
        pool_adopt(&map->model->pool, &work.pools[i]);
    return succeeded;
}

static bool read_rows(struct ld_map *map, m2d_report *report)
{
    struct text row;
    /* What comes before is most of the file, and lists discarded sections in the same form. */
    bool has_rows = next_row(&map->reader, &row) && row_check_characters(&map->reader, row);
    line_reader_seek(&map->reader, 0);
    has_rows = has_rows && skip_to(&map->reader, is_gnu(map) ? LD_MAP_HEADING : FPC_MAP_HEADING) &&
               next_row(&map->reader, &row) && row_check_characters(&map->reader, row);
    while (has_rows && !map->has_end && next_row(&map->reader, &row))
        if (!read_row(map, row))
            return false;
    if (map->reader.has_failed)
        return false;
    if (!is_whole(map))
        return FAIL(
            report, map->source->file.path,
            "the map is cut short: it ends before its last section does\n"
            "Link the program again with -Xm, and let the linker finish before converting.");
    const struct pe_image *image = map->source->image;
    return check_size(map) &&
           (!image || !image->entry || map->has_entry ||
            source_mismatch(map->source, report,
                            "the map has no symbol at the image's entry point, RVA %#" PRIx32,
                            image->entry));
}

static bool read_ld_map(struct source *source, struct model *model, m2d_report *report)
{
    struct ld_map map = {.source = source, .model = model, .unit = NONE};
    line_reader_open(&map.reader, &source->file, source->encoding, report);
    bool succeeded = read_rows(&map, report) && demangle_all(&map, report);
    fpc_routines_free(&map.routines);
    buffer_close(&map.wrapped);
    return line_reader_close(&map.reader) && succeeded;
}

static bool has_any(struct text text, const char *const *signs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_find(text, signs[i]))
            return true;
    return false;
}

static bool is_fpc_map(const struct file_head *head)
{
    static const char *const signs[] = {"(ImageBase=", "Used linker script", "READOBJECT"};
    return has_any(head->words, signs, COUNT_OF(signs));
}

static bool is_gnu_map(const struct file_head *head)
{
    static const char *const signs[] = {LD_MAP_HEADING, "Archive member included",
                                        "Allocating common symbols", "Discarded input sections",
                                        "Memory Configuration"};
    return has_any(head->words, signs, COUNT_OF(signs));
}

static const char LINE_ADVICE[] =
    "Free Pascal's maps never have any. Compile with -gw3, which gives them with identical code.";

const struct source_kind FPC_MAP_SOURCE = {
    .name = "Free Pascal map",
    .extension = ".map",
    .recognise = is_fpc_map,
    .rank = RANK_MAP,
    .naming = NAMING_CASELESS,
    .max_gigabytes = 8,
    .line_advice = LINE_ADVICE,
    .read = read_ld_map,
};

const struct source_kind GNU_MAP_SOURCE = {
    .name = "GNU ld map",
    .extension = ".map",
    .recognise = is_gnu_map,
    .rank = RANK_MAP,
    .naming = NAMING_CASELESS,
    .max_gigabytes = 8,
    .line_advice = LINE_ADVICE,
    .read = read_ld_map,
};
