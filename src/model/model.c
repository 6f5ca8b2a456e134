#include "model/model.h"

void model_free(struct model *model)
{
    free(model->segments.items);
    names_free(&model->unit_names);
    free(model->units.items);
    free(model->ranges.items);
    free(model->routines.items);
    free(model->variables.items);
    free(model->fences.items);
    free(model->name_hints.items);
    free(model->types.items);
    free(model->types.members.items);
    scopes_free(&model->scopes);
    frames_free(&model->frames);
    pool_free(&model->pool);
    line_table_free(&model->lines);
    names_free(&model->files);
    free(model->file_facts);
    *model = (struct model){0};
}

uint32_t model_add_unit(struct model *model, struct text name, enum language language)
{
    model->unit_names.ignores_case = true;
    uint32_t unit = ARRAY_RESERVE(model->units, 1) ? names_add(&model->unit_names, name) : NONE;
    if (unit == model->units.count)
        model->units.items[model->units.count++] = (struct unit){
            .name = model->unit_names.items[unit], .language = language, .first_range = NONE};
    return unit;
}

bool model_add_range(struct model *model, uint32_t unit, uint64_t start, uint64_t size)
{
    const struct section *section = section_at(&model->layout, start);
    if (!section || !size)
        return true;
    uint32_t end = (uint32_t)(start + MIN(size, section_end(section) - start));
    return ARRAY_PUSH(model->ranges,
                      (struct range){.start = (uint32_t)start, .end = end, .unit = unit});
}

bool model_add_routine(struct model *model, uint32_t start, uint32_t size, struct text name)
{
    return pool_keep(&model->pool, &name) &&
           ARRAY_PUSH(model->routines,
                      (struct routine){.start = start, .size = size, .name = name});
}

bool model_add_variable(struct model *model, uint32_t unit, uint32_t rva, struct text name)
{
    return pool_keep(&model->pool, &name) &&
           ARRAY_PUSH(model->variables, (struct variable){.rva = rva, .unit = unit, .name = name});
}

const struct range *model_range_at(const struct model *model, uint32_t rva,
                                   const struct range *near)
{
    if (near && near->start <= rva && rva < near->end)
        return near;
    if (near && ++near < model->ranges.items + model->ranges.count && near->start <= rva &&
        rva < near->end)
        return near;
    uint32_t index = ARRAY_FIND(model->ranges, rva);
    return index != NONE && rva < model->ranges.items[index].end ? &model->ranges.items[index]
                                                                 : NULL;
}

const struct routine *model_routine_at(const struct model *model, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(model->routines, rva);
    const struct routine *routine = index == NONE ? NULL : &model->routines.items[index];
    return routine && rva < routine_end(routine) ? routine : NULL;
}

struct line model_line_at(const struct model *model, const struct routine *routine, uint32_t rva)
{
    struct lines lines = lines_of(model, routine);
    uint32_t index = ARRAY_FIND(lines, rva);
    return index == NONE ? (struct line){0} : line_in(lines, index);
}

/* Most lie one after the other in the pool, and can be copied together. */
void put_routine_names(struct routines routines, struct buffer *out)
{
    enum { MOST_AT_ONCE = 16 << 10 };
    struct text row = text_of("");
    FOR_EACH (const struct routine, routine, routines) {
        if (routine->name.at != text_end(row) || row.size > MOST_AT_ONCE) {
            put_text(out, row);
            buffer_drain(out);
            row = (struct text){routine->name.at, 0};
        }
        row.size += routine->name.size + 1;
    }
    put_text(out, row);
}

struct model_counts model_count(const struct model *model)
{
    struct model_counts counts = {.routines = model->routines.count,
                                  .variables = model->variables.count};
    FOR_EACH (const struct unit, unit, model->units)
        counts.units += unit->first_range != NONE || unit->variable_count;
    FOR_EACH (const struct routine, routine, model->routines)
        counts.lines += routine->line_count;
    return counts;
}
