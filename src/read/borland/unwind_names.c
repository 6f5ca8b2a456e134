#include "read/borland/unwind_names.h"

#include "demangle/itanium.h"

/* An outer routine follows those within it, so only their mangled names have to be kept. */
static bool add_hint(struct unwind_names *names, struct model *model, uint32_t rva,
                     struct text mangled)
{
    enum { MOST_NESTED = 256 };
    size_t index = model->name_hints.count;
    for (size_t i = names->nested.count;
         i-- && index - names->nested.items[i].hint < MOST_NESTED;) {
        struct name_hint *inner = model->name_hints.items + names->nested.items[i].hint;
        if (!inner->outer && itanium_is_nested_in(names->nested.items[i].mangled, mangled))
            inner->outer = rva;
    }
    struct name_hint hint = {.rva = rva};
    names->scratch.count = 0;
    if (itanium_pascal_parameters(mangled, &names->scratch)) {
        hint.parameters = buffer_text(&names->scratch);
        if (!pool_keep(&model->pool, &hint.parameters))
            return false;
    }
    return !names->scratch.has_failed && ARRAY_PUSH(model->name_hints, hint) &&
           (!text_starts(mangled, "_ZZ") ||
            (pool_keep(&names->pool, &mangled) &&
             ARRAY_PUSH(names->nested, (struct nested_name){mangled, index})));
}

bool unwind_names_add(struct unwind_names *names, struct borland_map *map, uint32_t entry,
                      struct text mangled)
{
    const struct pe_image *image = map->source->image;
    struct pe_directory directory =
        image ? image->directories[DIRECTORY_EXCEPTIONS] : (struct pe_directory){0};
    if (entry - directory.rva >= directory.size)
        return true;
    if (!names->table) {
        struct view view = pe_view_at(image, directory.rva);
        names->table_size = (size_t)MIN(view.size, directory.size);
        if (!(names->table = view_load(&view, 0, names->table_size, NULL)))
            return false;
    }
    for (size_t i = 0; i < mangled.size; i++)
        if (mangled.at[i] & 0x80) /* it would need decoding, and numbers serve as well */
            return true;
    return !fits(entry - directory.rva, 4, names->table_size) ||
           add_hint(names, map->model, load32(names->table + (entry - directory.rva)), mangled);
}

void unwind_names_free(struct unwind_names *names)
{
    free(names->table);
    free(names->nested.items);
    free(names->scratch.items);
    pool_free(&names->pool);
}
