/* Numbers the source files that one unit uses, in order of first use. */
#ifndef WRITE_FILE_TABLE_H
#define WRITE_FILE_TABLE_H

#include "model/model.h"

struct file_table {
    uint32_t *items; /* the model's files, in this table's order */
    size_t count;
    uint32_t *places; /* for each file of the model: its index in items, or NONE */
};

/* file_table_free must follow. */
bool file_table_new(struct file_table *table, const struct model *model);
void file_table_free(struct file_table *table);

void file_table_clear(struct file_table *table);
void file_table_add(struct file_table *table, const struct model *model, const struct range *range);

/* The same in steps, for a writer that passes over the lines anyway: each file as a line uses it,
 * and after a routine's lines, the files of its inlined calls. The first returns the file's
 * place. */
static inline uint32_t file_table_use(struct file_table *table, uint32_t file)
{
    if (table->places[file] == NONE) {
        table->places[file] = (uint32_t)table->count;
        table->items[table->count++] = file;
    }
    return table->places[file];
}

void file_table_add_calls(struct file_table *table, const struct model *model,
                          const struct routine *routine);

#endif
