#include "read/borland/unwind_names.h"

#include "demangle/itanium.h"

/* An outer routine follows those within it. */
static bool add_hint(struct unwind_names *names, struct model *model, uint32_t rva,
                     struct text mangled)
{
    enum { MOST_NESTED = 256 };
    uint32_t index = (uint32_t)model->name_hints.count;
    for (size_t i = names->nested.count; i-- && index - names->nested.items[i] < MOST_NESTED;) {
        struct name_hint *inner = model->name_hints.items + names->nested.items[i];
        if (!inner->outer && itanium_is_nested_in(inner->mangled, mangled))
            inner->outer = rva;
    }
    return pool_keep(&model->pool, &mangled) &&
           ARRAY_PUSH(model->name_hints, (struct name_hint){.rva = rva, .mangled = mangled}) &&
           (!text_starts(mangled, "_ZZ") || ARRAY_PUSH(names->nested, index));
}

bool unwind_names_add(struct unwind_names *names, struct borland_map *map, uint32_t rva,
                      struct text row)
{
    const struct pe_image *image = map->source->image;
    struct pe_directory directory =
        image ? image->directories[DIRECTORY_EXCEPTIONS] : (struct pe_directory){0};
    const char *mark = rva - directory.rva < directory.size ? text_find(row, "$") : NULL;
    struct text mangled = text_between(mark ? mark : text_end(row), text_end(row));
    if (!text_take(&mangled, "$pdata$"))
        return true;
    if (!names->table) {
        struct view view = pe_view_at(image, directory.rva);
        names->table_size = (size_t)MIN(view.size, directory.size);
        if (!(names->table = view_load(&view, 0, names->table_size, NULL)))
            return false;
    }
    return !fits(rva - directory.rva, 4, names->table_size) ||
           add_hint(names, map->model, load32(names->table + (rva - directory.rva)), mangled);
}

void unwind_names_free(struct unwind_names *names)
{
    free(names->table);
    free(names->nested.items);
}
