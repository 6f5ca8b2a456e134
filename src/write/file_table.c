#include "write/file_table.h"

bool file_table_new(struct file_table *table, const struct model *model)
{
    size_t count = model->files.count;
    *table = (struct file_table){array_new(count, sizeof(uint32_t)), 0,
                                 array_new(count, sizeof(uint32_t))};
    if (table->places)
        memset(table->places, 0xFF, count * sizeof(uint32_t));
    return table->items && table->places;
}

void file_table_free(struct file_table *table)
{
    free(table->items);
    free(table->places);
}

void file_table_clear(struct file_table *table)
{
    while (table->count)
        table->places[table->items[--table->count]] = NONE;
}

void file_table_add_calls(struct file_table *table, const struct model *model,
                          const struct routine *routine)
{
    const struct scope *root = scope_of(model, routine);
    for (uint32_t i = 1; root && i <= root->inner_count; i++)
        if (root[i].call_line)
            file_table_use(table, root[i].call_file);
}

void file_table_add(struct file_table *table, const struct model *model, const struct range *range)
{
    uint32_t last_page = NONE;
    FOR_EACH (const struct routine, routine, routines_of(model, range)) {
        FOR_EACH (const struct line_row, row, lines_of(model, routine))
            if (row->place / LINES_IN_A_PAGE != last_page)
                file_table_use(
                    table, model->lines.pages.items[last_page = row->place / LINES_IN_A_PAGE].file);
        file_table_add_calls(table, model, routine);
    }
}
