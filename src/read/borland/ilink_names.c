/* What is particular to the names in C++Builder's maps. */
#include "base/path.h"
#include "demangle/borland.h"
#include "read/borland/borland.h"

struct text ilink_unit_name(struct text module)
{
    const char *member = text_find_last(module, "|");
    return unit_name_of_file(member ? text_between(member + 1, text_end(module)) : module);
}

/* Type descriptors, exception tables and virtual method tables. */
static bool is_compiler_data(struct text name)
{
    static const char *const prefixes[] = {
        "__tpdsc__", "__odtbl__", "__ectbl__", "__chtbl__", "__frndl__", "@$x", "@_$", "_ZT", "$"};
    return text_starts_any(name, prefixes, COUNT_OF(prefixes)) || text_ends(name, "::") ||
           text_ends(name, "@") || text_ends(name, "@3");
}

/* The linker's own label for the start of a module's segment, such as c2314_3. */
static bool is_module_label(struct text name)
{
    size_t at = 1;
    while (at < name.size && is_digit(name.at[at]))
        at++;
    return at > 1 && at + 2 == name.size && name.at[at] == '_' && is_digit(name.at[at + 1]);
}

/* Of the names at one address, the highest says the most. */
static int rank_of(struct text name)
{
    return !name.size ? 1 : is_module_label(name) ? 0 : text_find(name, "(") ? 3 : 2;
}

/* A calling convention says nothing to a profile, and hides where the name starts. */
static void put_without_conventions(struct text name, struct buffer *out)
{
    static const char *const words[] = {"__fastcall ", "__stdcall ",    "__cdecl ",
                                        "__pascal ",   "__linkproc__ ", "__msfastcall "};
    for (const char *mark; (mark = text_find(name, "__"));) {
        put_text(out, text_between(name.at, mark));
        name = text_between(mark, text_end(name));
        size_t word = 0;
        while (word < COUNT_OF(words) && !text_take(&name, words[word]))
            word++;
        if (word == COUNT_OF(words) && text_take(&name, "_"))
            put_number(out, '_', 1);
    }
    put_text(out, name);
}

bool ilink_add_public(struct borland_map *map, struct line_reader *reader, bool is_code,
                      uint32_t unit, uint32_t rva, struct text name)
{
    struct model *model = map->model;
    struct buffer *readable = &map->scratch;
    readable->count = 0;
    if (text_take(&name, "Idle "))
        name = text_skip_blanks(name);
    if (!is_compiler_data(name)) {
        if (!row_decode(reader, &name))
            return false;
        if (!borland_demangle(name, STYLE_CXX, readable))
            put_without_conventions(name, readable);
    }
    name = buffer_text(readable);
    if (readable->has_failed)
        return false;
    if (!is_code)
        return model_add_variable(model, unit, rva, is_module_label(name) ? text_of("") : name);
    struct routine *last =
        model->routines.count ? &model->routines.items[model->routines.count - 1] : NULL;
    if (last && last->start == rva) {
        map->source->dropped.aliases++;
        if (rank_of(name) <= rank_of(last->name))
            return true;
        model->routines.count--;
    }
    return model_add_routine(model, rva, 0, name);
}
