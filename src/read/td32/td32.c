/* The container: its directory, names, modules and lines. */
#include "read/td32/td32.h"

#include "base/path.h"
#include "read/delphi_names.h"

enum {
    SST_MODULE = 0x120,
    SST_SYMBOLS = 0x124,
    SST_ALIGNED_SYMBOLS = 0x125,
    SST_SOURCES = 0x127,
    SST_GLOBAL_TYPES = 0x12B,
    SST_NAMES = 0x130
};
enum {
    DIRECTORY_HEADER_SIZE = 16,
    ENTRY_SIZE = 12,
    MODULE_SEGMENTS_AT = 28,
    MAX_NAME_SIZE = 32 << 10
};

/* Names and types are read again for each use, so the budget is a multiple of the size. */
enum { BUDGET_FACTOR = 64, BUDGET_MINIMUM = 1 << 20 };

struct subsection {
    uint16_t kind, module;
    struct cursor bytes;
};

struct directory {
    struct subsection *items;
    size_t count, capacity;
};

bool td32_damaged(struct td32 *td32, const char *fault)
{
    if (!td32->has_failed)
        NOTE(td32->report, M2D_ERROR, td32->source->file.path,
             "the TD32 data is damaged or cut short: %s\nLink the program again.", fault);
    td32->has_failed = true;
    return false;
}

bool td32_spend(struct td32 *td32, uint64_t bytes)
{
    if (bytes > td32->budget)
        return td32_damaged(td32, "its offsets lead to the same bytes again and again");
    td32->budget -= bytes;
    return !td32->has_failed;
}

struct text td32_raw_name(struct td32 *td32, uint32_t number)
{
    struct text name = number - 1 < td32->names.count ? td32->names.items[number - 1] : text_of("");
    return td32_spend(td32, name.size) ? name : text_of("");
}

struct text td32_keep(struct td32 *td32, struct text name)
{
    td32->has_failed =
        td32->has_failed || td32->scratch.has_failed ||
        !(decode_name(&td32->decoder, &name) ||
          name_decoder_fail(&td32->decoder, name, td32->source->file.path, 0, td32->report)) ||
        !pool_keep(&td32->model->pool, &name);
    return td32->has_failed ? text_of("") : name;
}

/* A segment is a section, but for thread variables, whose number is that of some other. Old Delphi
 * counts BSS from DATA, so an offset may run on into the next section. */
uint32_t td32_rva(const struct td32 *td32, uint32_t segment, uint32_t offset)
{
    const struct layout *layout = &td32->model->layout;
    const struct section *section =
        segment - 1 < layout->count ? &layout->items[segment - 1] : NULL;
    if (!section)
        return 0;
    struct text name = text_of(section->name + (*section->name == '.'));
    bool is_data =
        text_equal_nocase(name, text_of("data")) || text_equal_nocase(name, text_of("bss"));
    return (is_data ? section_at(layout, (uint64_t)section->rva + offset) != NULL
                    : section_is_code(section) && offset < section->size)
               ? section->rva + offset
               : 0;
}

static bool read_directory(struct td32 *td32, struct directory *directory)
{
    struct cursor header = cursor_at(td32->data, 4);
    for (uint32_t at = take32(&header); at && !header.is_short;) {
        header = cursor_at(td32->data, at);
        uint16_t header_size = take16(&header), entry_size = take16(&header);
        uint32_t count = take32(&header);
        struct cursor entries =
            cursor_slice(td32->data, (uint64_t)at + header_size, (uint64_t)count * entry_size);
        at = take32(&header);
        if (entries.is_short || (count && entry_size < ENTRY_SIZE))
            return td32_damaged(td32, "its directory lies outside it");
        if (!td32_spend(td32, BUDGET_FACTOR / 2 * (DIRECTORY_HEADER_SIZE + (uint64_t)entries.size)))
            return false;
        while (entries.size) {
            const uint8_t *entry = take_bytes(&entries, entry_size).at;
            struct subsection subsection = {
                load16(entry), load16(entry + 2),
                cursor_slice(td32->data, load32(entry + 4), load32(entry + 8))};
            if (subsection.bytes.is_short)
                return td32_damaged(td32, "a part lies outside it");
            if (!td32_spend(td32, BUDGET_FACTOR / 4 * (uint64_t)subsection.bytes.size) ||
                !ARRAY_PUSH(*directory, subsection))
                return false;
        }
    }
    return !header.is_short || td32_damaged(td32, "its directory lies outside it");
}

/* The length byte of a name wraps at 256, so its NUL is what ends it. */
static bool read_names(struct td32 *td32, struct cursor in)
{
    for (uint32_t count = take32(&in); count && in.size; count--) {
        skip(&in, 1); /* the length */
        struct text name = take_string(&in);
        name.size = MIN(name.size, (size_t)MAX_NAME_SIZE);
        if (!ARRAY_PUSH(td32->names, name))
            return false;
    }
    return true;
}

static bool read_type_table(struct td32 *td32, struct cursor in)
{
    td32->type_table = in;
    skip(&in, 4); /* flags */
    td32->type_count = take32(&in);
    return td32->type_count <= in.size / 4 || td32_damaged(td32, "its table of types is too short");
}

static struct cursor module_segments(struct cursor module)
{
    struct cursor count = cursor_at(module, 4);
    return cursor_slice(module, MODULE_SEGMENTS_AT, ENTRY_SIZE * (uint64_t)take16(&count));
}

/* Without its image: sections as large as the modules need, one after the other. */
static void imagine_layout(struct td32 *td32, const struct directory *directory)
{
    enum { MOST = 4, HOLDS_CODE = 1 };
    uint64_t sizes[MOST] = {0}, rva = PE_PAGE_SIZE;
    bool is_code[MOST] = {true};
    FOR_EACH (const struct subsection, part, *directory) {
        for (struct cursor in = module_segments(part->bytes);
             part->kind == SST_MODULE && in.size;) {
            uint32_t index = take16(&in) - 1U, flags = take16(&in);
            uint64_t end = take32(&in);
            end += take32(&in);
            if (index < MOST) {
                sizes[index] = MAX(sizes[index], end);
                is_code[index] |= flags & HOLDS_CODE;
            }
        }
    }
    for (size_t i = 0; i < MOST && sizes[i]; rva += align_up(sizes[i++], PE_PAGE_SIZE))
        layout_append(&td32->model->layout, is_code[i] ? ".text" : ".data", rva, sizes[i],
                      is_code[i]);
}

static bool read_module(struct td32 *td32, const struct subsection *part)
{
    struct model *model = td32->model;
    struct cursor number = cursor_at(part->bytes, 8), segments = module_segments(part->bytes);
    struct text name = without_package_dot(td32_keep(td32, td32_raw_name(td32, take32(&number))));
    uint32_t unit = model_add_unit(model, name.size ? unit_name_of_file(name) : text_of("unnamed"),
                                   td32->is_cxx ? LANGUAGE_CXX : LANGUAGE_PASCAL);
    while (unit != NONE && td32->units.count <= part->module)
        unit = ARRAY_PUSH(td32->units, NONE) ? unit : NONE;
    if (unit == NONE)
        return false;
    td32->units.items[part->module] = unit;
    while (segments.size) {
        const uint8_t *segment = take_bytes(&segments, ENTRY_SIZE).at;
        uint32_t rva = td32_rva(td32, load16(segment), load32(segment + 4));
        td32->has_entry |= td32->source->image && rva == td32->source->image->entry;
        if (rva && section_is_code(section_at(&model->layout, rva)) &&
            !model_add_range(model, unit, rva, load32(segment + 8)))
            return false;
    }
    return !segments.is_short || td32_damaged(td32, "a module is too short");
}

static bool read_line_block(struct td32 *td32, struct cursor in, uint32_t name, uint32_t *file)
{
    struct model *model = td32->model;
    uint32_t segment = take16(&in), count = take16(&in);
    struct cursor offsets = take_bytes(&in, 4 * (uint64_t)count),
                  numbers = take_bytes(&in, 2 * (uint64_t)count);
    if (in.is_short)
        return td32_damaged(td32, "a block of lines lies outside its part");
    if (!td32_spend(td32, BUDGET_FACTOR / 4 * (4 + 6 * (uint64_t)count)) ||
        !ARRAY_RESERVE(model->lines, count))
        return false;
    while (count--) {
        uint32_t rva = td32_rva(td32, segment, take32(&offsets)), number = take16(&numbers);
        if (*file == NONE && rva && number &&
            (*file = names_add(&model->files, td32_keep(td32, td32_raw_name(td32, name)))) == NONE)
            return false;
        if (!rva || !number)
            td32->source->dropped.lines++;
        else if (!line_table_add(&model->lines, (struct line){rva, number, *file}))
            return false;
    }
    return true;
}

static bool read_lines(struct td32 *td32, struct cursor part)
{
    struct cursor files = part;
    uint32_t file_count = take16(&files);
    skip(&files, 2); /* the number of segments */
    while (file_count--) {
        struct cursor in = cursor_at(part, take32(&files));
        uint32_t block_count = take16(&in), name = take32(&in), file = NONE;
        while (block_count-- && !in.is_short)
            if (!read_line_block(td32, cursor_at(part, take32(&in)), name, &file))
                return false;
        if (in.is_short || files.is_short)
            return td32_damaged(td32, "a list of source files lies outside its part");
    }
    return true;
}

/* Each pass needs what the ones before it read. */
static bool read_part(struct td32 *td32, const struct subsection *part, int pass)
{
    uint32_t unit = part->module < td32->units.count ? td32->units.items[part->module] : NONE;
    if (pass == 0 && part->kind == SST_NAMES && !td32->names.count)
        return read_names(td32, part->bytes);
    if (pass == 0 && part->kind == SST_GLOBAL_TYPES)
        return read_type_table(td32, part->bytes);
    if (pass == 1 && part->kind == SST_MODULE)
        return read_module(td32, part);
    if (pass == 2 && (part->kind == SST_ALIGNED_SYMBOLS || part->kind == SST_SYMBOLS) &&
        unit != NONE)
        td32_read_symbols(td32, unit, cursor_at(part->bytes, MIN(part->bytes.size, 4)));
    return pass != 2 || part->kind != SST_SOURCES || read_lines(td32, part->bytes);
}

static bool read_parts(struct td32 *td32, const struct directory *directory)
{
    for (int pass = 0; pass < 3; pass++) {
        if (pass == 2 && !(td32->type_numbers =
                               array_zeroed(FIRST_TYPE_INDEX + td32->type_count, sizeof(uint32_t))))
            return false;
        FOR_EACH (const struct subsection, part, *directory)
            if (!read_part(td32, part, pass) || td32->has_failed)
                return false;
    }
    td32_finish_types(td32);
    return !td32->has_failed;
}

/* A .tds has no id. The code tells more: see code/fit.c. */
static bool check_entry(const struct td32 *td32)
{
    const struct pe_image *image = td32->source->image;
    return !image || td32->source->origin == ORIGIN_EMBEDDED || td32->has_entry || !image->entry ||
           source_mismatch(td32->source, td32->report,
                           "no module or routine starts at the image's entry point, RVA %#" PRIx32,
                           image->entry);
}

static bool read_all(struct td32 *td32, struct directory *directory)
{
    const struct pe_image *image = td32->source->image;
    if (!read_directory(td32, directory))
        return false;
    td32->source->is_empty = !directory->count;
    if (!directory->count)
        return FAIL(td32->report, td32->source->file.path,
                    "it holds no debug information, only the incremental linker's state\n"
                    "Turn on the compiler's Debug information and the linker's Full debug "
                    "information, and build again.");
    if (!image)
        imagine_layout(td32, directory);
    return read_parts(td32, directory) && check_entry(td32);
}

static bool read_td32(struct source *source, struct model *model, m2d_report *report)
{
    uint8_t *bytes = view_load(&source->file, 0, source->file.size, report);
    struct directory directory = {0};
    struct td32 td32 = {.source = source,
                        .model = model,
                        .report = report,
                        .data = cursor_over(bytes, (size_t)source->file.size),
                        .is_cxx = view_starts(&source->file, TD32_CXX_SIGNATURE),
                        .budget = BUDGET_MINIMUM + BUDGET_FACTOR * source->file.size,
                        .decoder.encoding = source->encoding};
    bool succeeded = bytes && read_all(&td32, &directory);
    name_decoder_free(&td32.decoder);
    buffer_close(&td32.scratch);
    free(td32.names.items);
    free(td32.units.items);
    free(td32.type_numbers);
    free(td32.waiting.items);
    free(td32.members.items);
    free(directory.items);
    free(bytes);
    return succeeded;
}

static bool is_td32_file(const struct file_head *head)
{
    return is_td32(head->file);
}

static struct view td32_within(const struct pe_image *holder)
{
    return pe_has_td32(holder) ? pe_debug_data(holder, DEBUG_TYPE_BORLAND)
                               : view_empty(&holder->file);
}

const struct source_kind TD32_SOURCE = {
    .name = "TD32",
    .extension = ".tds",
    .recognise = is_td32_file,
    .embedded_in = td32_within,
    .rank = RANK_FULL,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 4,
    .line_advice = "Turn on the compiler's Debug information, and build every unit again.",
    .read = read_td32,
};
