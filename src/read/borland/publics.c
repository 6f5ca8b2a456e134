/* The list of publics: routines, data within code, and variables. */
#include "read/borland/unwind_names.h"

static bool add_delphi_public(struct borland_map *map, struct line_reader *reader, bool is_code,
                              uint32_t unit, uint32_t rva, struct text name)
{
    struct model *model = map->model;
    name = without_unit(name, map->spellings.items[unit]);
    if (is_delphi_data(name)) {
        map->source->dropped.symbols += !is_code;
        return !is_code || ARRAY_PUSH(model->routines, (struct routine){.start = rva});
    }
    if (!row_decode(reader, &name) || !qualify(model, unit, &name))
        return false;
    return is_code ? ARRAY_PUSH(model->routines, (struct routine){.start = rva, .name = name})
                   : ARRAY_PUSH(model->variables,
                                (struct variable){.rva = rva, .unit = unit, .name = name});
}

static bool read_rows(struct borland_map *map, struct line_reader *reader,
                      struct unwind_names *unwind_names)
{
    const struct borland_segment *segment = NULL;
    const struct range *range = NULL;
    struct text row;
    uint64_t count = 0;
    bool has_address_column = next_row(reader, &row) && text_find(row, "Rva+Base");
    while (next_row(reader, &row)) {
        const char *at = row.at;
        struct map_address address;
        if (!scan_address(&at, &address) || !is_blank(*at) || at == text_end(row)) {
            if (borland_is_heading(row))
                break;
            /* Rows with no block header have no file. */
            if (borland_is_line_row(row))
                continue;
            return row_malformed(reader, row, "0001:00001530 Unit.Routine");
        }
        count++;
        segment = borland_segment_of(map, address, segment);
        uint32_t rva = segment ? segment->rva + (uint32_t)address.offset : 0;
        if (segment && segment->use != SEGMENT_CODE &&
            !unwind_names_add(unwind_names, map, rva, row))
            return false;
        range = segment ? model_range_at(map->model, rva, range) : NULL;
        if (!segment || segment->use == SEGMENT_OTHER || (!range && !map->is_rewritten)) {
            map->source->dropped.symbols++;
            continue;
        }
        scan_blanks(&at);
        struct text name = text_between(at, text_end(row));
        if (has_address_column)
            name = text_take_word(&name);
        if (!(map->is_ilink ? ilink_add_public : add_delphi_public)(
                map, reader, segment->use == SEGMENT_CODE, range ? range->unit : 0, rva, name))
            return false;
    }
    map->publics_end = reader->row_offset;
    return count >= map->public_count || reader->has_failed ||
           borland_fail_cut(reader, "it has fewer publics by value than by name");
}

bool borland_read_publics(struct borland_map *map, struct line_reader *reader)
{
    struct unwind_names unwind_names = {0};
    bool succeeded = read_rows(map, reader, &unwind_names);
    unwind_names_free(&unwind_names);
    return succeeded;
}

bool borland_cover_publics(struct model *model)
{
    size_t listed = model->ranges.count;
    for (size_t i = 0; i < model->routines.count; i++) {
        const struct routine *routine = &model->routines.items[i];
        uint32_t before =
            find_by_key(model->ranges.items, listed, sizeof(struct range), routine->start);
        if (before != NONE && routine->start < model->ranges.items[before].end)
            continue;
        uint32_t end = before + 1 < listed ? model->ranges.items[before + 1].start : UINT32_MAX;
        if (i + 1 < model->routines.count && routine[1].start > routine->start)
            end = MIN(end, routine[1].start);
        struct text unit_name = {routine->name.at, strcspn(routine->name.at, ".:(<")};
        bool has_unit = unit_name.size && routine->name.at[unit_name.size] == '.';
        uint32_t unit =
            model_add_unit(model, has_unit ? unit_name : text_of("unnamed"), LANGUAGE_CXX);
        if (unit == NONE || !model_add_range(model, unit, routine->start, end - routine->start))
            return false;
    }
    return true;
}
