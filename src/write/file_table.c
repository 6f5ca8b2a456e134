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

static void add_file(struct file_table *table, uint32_t file)
{
    if (table->places[file] == NONE) {
        table->places[file] = (uint32_t)table->count;
        table->items[table->count++] = file;
    }
}

void file_table_add(struct file_table *table, const struct model *model, const struct range *range)
{
    uint32_t last = NONE;
    FOR_EACH (const struct routine, routine, routines_of(model, range)) {
        FOR_EACH (const struct line, line, lines_of(model, routine))
            if (line->file != last)
                add_file(table, last = line->file);
        const struct scope *root = scope_of(model, routine);
        for (uint32_t i = 1; root && i <= root->inner_count; i++)
            if (root[i].call_line)
                add_file(table, root[i].call_file);
    }
}
