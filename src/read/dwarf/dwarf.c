/* DWARF as a source: read whole, on several threads, or one unit at a time. */
#include "base/parallel.h"
#include "read/dwarf/reader.h"
#include "read/parts.h"

/* Some units that follow each other, and what was read from them. */
struct share {
    size_t first_unit, unit_end;
    struct model *model;
    struct dropped dropped;
    bool is_own, is_from_free_pascal;
    struct unit_spans unstated_code;
};

static bool read_share(struct dwarf_file *file, struct share *share, m2d_report *report)
{
    struct dwarf_reader reader = {.model = share->model, .detail = file->source->detail};
    decoder_start(&reader.decoder, file, report);
    for (size_t i = share->first_unit; i < share->unit_end && !reader.decoder.has_failed; i++)
        dwarf_read_unit(&reader, i);
    share->dropped = reader.dropped;
    share->is_own = reader.is_own;
    share->is_from_free_pascal = reader.is_from_free_pascal;
    share->unstated_code = reader.unstated_code;
    name_decoder_free(&reader.names);
    free(reader.named.items);
    free(reader.definitions.items);
    free(reader.folders.items);
    free(reader.files.items);
    free(reader.type_numbers.slots);
    free(reader.waiting_types.items);
    free(reader.ranges.items);
    free(reader.frame_bases.items);
    buffer_close(&reader.scratch);
    return decoder_end(&reader.decoder);
}

static bool add_span(const struct layout *layout, const struct address_range *range, uint32_t unit,
                     struct part_index *index)
{
    struct span span = span_of_range(layout, range);
    return !index || range->start >= range->end || !is_live_code(layout, range->start) ||
           ARRAY_PUSH(index->spans, (struct part_span){span.start, span.end, unit});
}

/* Marks the units that .debug_aranges lists, and adds their code to the index, if one is given. The
 * section only repeats what the units say, so a damaged set is passed over. */
static bool read_aranges(struct dwarf_file *file, struct part_index *index, m2d_report *report)
{
    struct cursor sets;
    if (!dwarf_file_bytes(file, DEBUG_ARANGES, 0, UINT64_MAX, &sets, report))
        return false;
    while (sets.size) {
        const uint8_t *start = sets.at;
        uint8_t offset_size;
        struct cursor in = take_bytes(&sets, take_initial_length(&sets, &offset_size));
        uint16_t version = take16(&in);
        uint64_t offset = take(&in, offset_size);
        size_t size = take8(&in);
        skip(&in, 1); /* the size of a segment */
        uint32_t unit = ARRAY_FIND(file->units, (uint32_t)offset);
        if (version != ARANGES_VERSION || (size != 4 && size != 8) || unit == NONE ||
            file->units.items[unit].start != offset)
            continue;
        skip(&in, (size_t)(start - in.at) % (2 * size)); /* the pairs are aligned to their size */
        while (in.size >= 2 * size) {
            struct address_range range = {.start = take(&in, size)};
            range.end = range.start + take(&in, size);
            file->units.items[unit].is_in_aranges |= is_live_code(&file->layout, range.start);
            if (!add_span(&file->layout, &range, unit, index))
                return false;
        }
    }
    return true;
}

enum { MAX_SHARES = 16, SMALLEST_SHARE = 256 << 10 };

struct sharing {
    struct dwarf_file *file;
    struct share items[MAX_SHARES];
    size_t count;
};

/* By size alone, so that the result does not depend on the number of threads. */
static void divide(struct sharing *sharing)
{
    const struct dwarf_file *file = sharing->file;
    uint64_t size = MAX(file->sections[DEBUG_INFO].content.size / MAX_SHARES + 1, SMALLEST_SHARE);
    for (size_t unit = 0; unit < file->units.count; sharing->count++) {
        struct share *share = &sharing->items[sharing->count];
        share->first_unit = unit;
        while (unit < file->units.count &&
               file->units.items[unit].start - file->units.items[share->first_unit].start < size)
            unit++;
        share->unit_end = unit;
    }
}

static bool read_into_own_model(void *context, size_t index, m2d_report *report)
{
    struct sharing *sharing = context;
    struct share *share = &sharing->items[index];
    if (!(share->model = array_zeroed(1, sizeof *share->model)))
        return false;
    share->model->layout = sharing->file->layout;
    return read_share(sharing->file, share, report);
}

static bool read_dwarf(struct source *source, struct model *model, m2d_report *report)
{
    struct dwarf_file file;
    struct sharing sharing = {.file = &file};
    bool succeeded = dwarf_file_open(&file, source, report) && dwarf_file_preload(&file, report) &&
                     read_aranges(&file, NULL, report);
    if (succeeded)
        divide(&sharing);
    succeeded = succeeded &&
                parallel_run(sharing.count, source->threads, read_into_own_model, &sharing, report);
    model->layout = file.layout;
    dwarf_file_close(&file);
    FOR_EACH (struct share, share, sharing) {
        succeeded = succeeded && model_append(model, share->model);
        source->dropped.symbols += share->dropped.symbols;
        source->dropped.lines += share->dropped.lines;
        source->is_own |= share->is_own;
        source->is_from_free_pascal |= share->is_from_free_pascal;
        succeeded = succeeded && ARRAY_APPEND(source->unstated_code, share->unstated_code);
        free(share->unstated_code.items);
        if (share->model)
            model_free(share->model);
        free(share->model);
    }
    return succeeded;
}

/* Places the units that .debug_aranges leaves out by their own ranges. Those of Free Pascal's units
 * mean nothing once the linker has dropped routines. */
static bool index_other_units(struct dwarf_file *file, struct part_index *index, m2d_report *report)
{
    struct dwarf_decoder decoder;
    struct address_ranges ranges = {0};
    decoder_start(&decoder, file, report);
    for (uint32_t unit = 0; unit < file->units.count && !decoder.has_failed; unit++) {
        struct dwarf_entry root;
        if (file->units.items[unit].is_in_aranges || !read_root_entry(&decoder, unit, &root, NULL))
            continue;
        read_code_ranges(&decoder, &root, &ranges);
        if (!ranges.count || root.unit->producer == PRODUCER_FREE_PASCAL) {
            decoder_note(&decoder, ARRAY_PUSH(index->unplaced, unit));
            continue;
        }
        FOR_EACH (const struct address_range, range, ranges)
            decoder_note(&decoder, add_span(&file->layout, range, unit, index));
    }
    free(ranges.items);
    return decoder_end(&decoder);
}

static bool open_parts(struct source *source, struct layout *layout, struct part_index *index,
                       void **state, m2d_report *report)
{
    struct dwarf_file *file = *state = array_zeroed(1, sizeof *file);
    if (!file || !dwarf_file_open(file, source, report))
        return false;
    *layout = file->layout;
    index->part_count = (uint32_t)file->units.count;
    return read_aranges(file, index, report) && index_other_units(file, index, report);
}

static bool read_part(void *file, uint32_t part, struct model *model, m2d_report *report)
{
    struct share share = {.first_unit = part, .unit_end = part + 1, .model = model};
    bool succeeded = read_share(file, &share, report);
    free(share.unstated_code.items);
    return succeeded;
}

static void close_parts(void *file)
{
    if (file)
        dwarf_file_close(file);
    free(file);
}

static bool list_framed(struct source *source, struct span_list *framed, m2d_report *report)
{
    struct pe_image holder;
    if (!pe_open(&holder, &source->file, report))
        return false;
    const struct layout *layout = &holder.layout;
    const struct section *section = section_named(layout, ".debug_frame");
    struct view view = section ? pe_section_view(&holder, section) : view_empty(&source->file);
    uint8_t *bytes = view_load(&view, 0, view.size, report);
    bool succeeded = bytes;
    for (struct cursor all = cursor_over(bytes, bytes ? (size_t)view.size : 0);
         succeeded && all.size;) {
        struct cursor entry = take_bytes(&all, take32(&all));
        bool is_common_entry = take32(&entry) == UINT32_MAX;
        struct address_range range = {.start = take(&entry, address_size(layout))};
        range.end = range.start + take(&entry, address_size(layout));
        if (!is_common_entry && is_live_code(layout, range.start))
            succeeded = ARRAY_PUSH(*framed, span_of_range(layout, &range));
    }
    free(bytes);
    return succeeded;
}

static bool holds_dwarf(const struct file_head *head)
{
    return pe_recognise(head->file);
}

static struct view dwarf_within(const struct pe_image *holder)
{
    return pe_has_dwarf(holder) ? holder->file : view_empty(&holder->file);
}

const struct source_kind DWARF_SOURCE = {
    .name = "DWARF",
    .recognise = holds_dwarf,
    .embedded_in = dwarf_within,
    .is_the_compilers = true,
    .rank = RANK_FULL,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 4,
    .line_advice = "Compile with line information, as -gw3 or -g gives.",
    .read = read_dwarf,
    .list_framed = list_framed,
    .by_parts = &(const struct part_reader){open_parts, read_part, close_parts},
};
