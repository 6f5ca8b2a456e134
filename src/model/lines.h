/* Source lines by address. They are most of a model, so a row has only eight bytes: its file and
 * the high part of its number are those of a page, which many rows share. */
#ifndef MODEL_LINES_H
#define MODEL_LINES_H

#include "base/number_map.h"

/* Number 0 says that the code from here on has no line. */
struct line {
    uint32_t rva, number, file;
};

enum { LINES_IN_A_PAGE = 256 };

struct line_page {
    uint32_t first_number, file;
};

struct line_row {
    uint32_t rva;
    uint32_t place; /* LINES_IN_A_PAGE times the index of its page, and its place in that */
};

/* Zero is the empty table. */
struct line_table {
    struct line_row *items;
    size_t count, capacity;
    ARRAY(struct line_page) pages;
    /* Finds a page by file and first number. It only spares pages, so it may be emptied. */
    struct number_map page_indices;
    uint32_t last_page;
};

/* Some rows of a table, in a form that FOR_EACH takes. */
struct lines {
    const struct line_row *items;
    size_t count;
    const struct line_page *pages;
};

static inline struct lines lines_between(const struct line_table *table, size_t first, size_t end)
{
    size_t count = end - first;
    return (struct lines){count ? table->items + first : NULL, count, table->pages.items};
}

static inline struct line line_of_row(const struct line_page *pages, struct line_row row)
{
    struct line_page page = pages[row.place / LINES_IN_A_PAGE];
    return (struct line){row.rva, page.first_number + row.place % LINES_IN_A_PAGE, page.file};
}

static inline struct line line_in(struct lines lines, size_t index)
{
    return line_of_row(lines.pages, lines.items[index]);
}

/* Makes the page the last one, and adds it if it is new. False when memory runs out. */
bool line_table_turn_to(struct line_table *table, struct line_page page);

static inline bool line_table_add(struct line_table *table, struct line line)
{
    struct line_page page = {line.number - line.number % LINES_IN_A_PAGE, line.file};
    bool is_on_last = table->pages.count &&
                      table->pages.items[table->last_page].first_number == page.first_number &&
                      table->pages.items[table->last_page].file == page.file;
    return (is_on_last || line_table_turn_to(table, page)) &&
           ARRAY_PUSH(*table, (struct line_row){line.rva, table->last_page * LINES_IN_A_PAGE +
                                                              line.number % LINES_IN_A_PAGE});
}

/* Moves the other's pages into the table. Its rows then refer to those, and can be appended. */
bool line_table_adopt_pages(struct line_table *table, struct line_table *other);
/* Frees what only makes adding cheaper. */
void line_table_settle(struct line_table *table);
void line_table_free(struct line_table *table);

#endif
