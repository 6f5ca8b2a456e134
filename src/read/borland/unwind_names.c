#include "read/borland/unwind_names.h"

#include "demangle/itanium.h"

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
           (pool_keep(&names->pool, &mangled) && ARRAY_PUSH(names->mangled, mangled) &&
            ARRAY_PUSH(map->model->name_hints,
                       (struct name_hint){.rva = load32(names->table + (entry - directory.rva))}));
}

bool unwind_names_end(struct unwind_names *names, struct model *model)
{
    enum { MOST_NESTED = 256 };
    struct buffer scratch = {0};
    size_t count = model->name_hints.count;
    for (size_t i = 0; i < count && !scratch.has_failed; i++) {
        struct name_hint *hint = &model->name_hints.items[i];
        struct text mangled = names->mangled.items[i];
        scratch.count = 0;
        if (itanium_pascal_parameters(mangled, &scratch)) {
            hint->parameters = buffer_text(&scratch);
            scratch.has_failed |= !pool_keep(&model->pool, &hint->parameters);
        }
        /* An outer routine follows those within it. */
        for (size_t later = i + 1;
             text_starts(mangled, "_ZZ") && !hint->outer && later < MIN(count, i + MOST_NESTED);
             later++)
            if (itanium_is_nested_in(mangled, names->mangled.items[later]))
                hint->outer = model->name_hints.items[later].rva;
    }
    free(names->table);
    free(names->mangled.items);
    pool_free(&names->pool);
    return buffer_close(&scratch);
}
