#include "model/lines.h"

#include "base/report.h"

static bool has_room_for_pages(const struct line_table *table, size_t more)
{
    bool has_room = table->pages.count + more <= UINT32_MAX / LINES_IN_A_PAGE;
    if (!has_room)
        mishaps()->is_out_of_memory = true;
    return has_room;
}

bool line_table_turn_to(struct line_table *table, struct line_page page)
{
    uint32_t *index =
        has_room_for_pages(table, 1) && ARRAY_RESERVE(table->pages, 1)
            ? number_map_at(&table->page_indices, (uint64_t)page.file << 32 | page.first_number)
            : NULL;
    if (!index)
        return false;
    /* Files may have been renumbered since the page was added. */
    if (*index == NONE || table->pages.items[*index].file != page.file) {
        *index = (uint32_t)table->pages.count;
        table->pages.items[table->pages.count++] = page;
    }
    table->last_page = *index;
    return true;
}

bool line_table_adopt_pages(struct line_table *table, struct line_table *other)
{
    line_table_settle(table);
    line_table_settle(other);
    uint32_t shift = (uint32_t)table->pages.count * LINES_IN_A_PAGE;
    if (!has_room_for_pages(table, other->pages.count) || !ARRAY_APPEND(table->pages, other->pages))
        return false;
    FOR_EACH (struct line_row, row, *other)
        row->place += shift;
    return true;
}

void line_table_settle(struct line_table *table)
{
    free(table->page_indices.slots);
    table->page_indices = (struct number_map){0};
}

void line_table_free(struct line_table *table)
{
    free(table->items);
    free(table->pages.items);
    free(table->page_indices.slots);
    *table = (struct line_table){0};
}
