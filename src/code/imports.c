#include "code/imports.h"

#include "base/cursor.h"

struct api_row {
    uint32_t pops;
    const char *names; /* parted by blanks */
};

#include "base/path.h"
#include "code/windows_api.inc"
#include "demangle/borland.h"

enum { MAX_IMPORTS = 1 << 17, LARGEST_TABLES = 8 << 20 };

/* Where a descriptor of one DLL has its name, its slots, and the names of its functions. */
struct table_form {
    uint32_t directory, size, dll_at, slots_at, names_at;
};

static const struct table_form FORMS[] = {{DIRECTORY_IMPORTS, 20, 12, 16, 0},
                                          {DIRECTORY_DELAYED_IMPORTS, 32, 4, 12, 16}};

struct import {
    uint32_t slot, earlier; /* the index of the one before it with the same name, or NONE */
};

struct importing {
    bool (*on_import)(struct importing *importing, struct text dll, struct text name,
                      uint32_t slot);
    struct import_names *names;
    struct buffer scratch;
    struct number_map *pops;
    struct number_map wanted; /* from the hash of a name to the index of its last import */
    ARRAY(struct import) imports;
    struct cursor tables; /* the part of the image that has the names */
    uint32_t tables_rva;
    size_t steps;
};

static struct cursor tables_at(const struct importing *importing, uint32_t rva)
{
    return cursor_at(importing->tables, rva - importing->tables_rva);
}

static struct text name_at(const struct importing *importing, uint32_t rva)
{
    enum { LONGEST = 256 };
    struct cursor name = tables_at(importing, rva);
    name.size = MIN(name.size, (size_t)LONGEST);
    return take_string(&name);
}

static uint64_t key_of(struct text name)
{
    return load64(digest_bytes(name.at, name.size).bytes);
}

static bool set_pops(struct importing *importing, uint32_t slot, uint32_t bytes)
{
    uint32_t *pops = number_map_at(importing->pops, slot);
    if (pops)
        *pops = bytes;
    return pops;
}

static bool want(struct importing *importing, struct text name, uint32_t slot)
{
    name.size -= text_ends(name, "A") || text_ends(name, "W");
    uint32_t *last = number_map_at(&importing->wanted, key_of(name));
    if (!last || !ARRAY_PUSH(importing->imports, (struct import){slot, *last}))
        return false;
    *last = (uint32_t)importing->imports.count - 1;
    return true;
}

static bool is_among(struct text dll, const char *list)
{
    for (struct text rest = text_of(list); rest.size > dll.size; rest = text_after(rest, 1))
        if (*rest.at == ' ' && rest.at[dll.size + 1] == ' ' &&
            text_equal_nocase(dll, (struct text){rest.at + 1, dll.size}))
            return true;
    return false;
}

static bool note_for_pops(struct importing *importing, struct text dll, struct text name,
                          uint32_t slot)
{
    bool is_c_library = is_among(dll, " msvcrt.dll ucrtbase.dll ");
    return (!is_c_library && !is_among(dll, WINDOWS_DLLS)) ||
           ((!is_c_library || set_pops(importing, slot, 0)) && want(importing, name, slot));
}

static bool note_name(struct importing *importing, struct text dll, struct text name, uint32_t slot)
{
    struct buffer *out = &importing->scratch;
    out->count = 0;
    put_printf(out, "%.*s.", TEXT_ARGS(name_stem(dll)));
    if (!text_starts(name, "@"))
        put_text(out, name);
    else if (!borland_demangle(name, STYLE_CXX, out))
        return true;
    for (size_t i = 0; i < out->count; i++) {
        if (out->items[i] < ' ' || out->items[i] > '~')
            return true;
        out->items[i] =
            i < name_stem(dll).size ? (uint8_t)lower_case((char)out->items[i]) : out->items[i];
    }
    uint32_t *index = name.size ? number_map_at(&importing->names->by_slot, slot) : NULL;
    return !name.size ||
           (index && (*index = names_add(&importing->names->names, buffer_text(out))) != NONE);
}

static bool read_dll(struct importing *importing, const struct table_form *form,
                     const uint8_t *descriptor)
{
    enum { HINT_SIZE = 2 };
    struct text dll = name_at(importing, load32(descriptor + form->dll_at));
    /* Borland's linkers have the names only in the slots themselves. */
    uint32_t slot = load32(descriptor + form->slots_at),
             names_rva = load32(descriptor + form->names_at);
    struct cursor names = tables_at(importing, names_rva ? names_rva : slot);
    for (uint32_t name; importing->steps++ < MAX_IMPORTS && (name = take32(&names)); slot += 4)
        if (!importing->on_import(importing, dll, name_at(importing, name + HINT_SIZE), slot))
            return false;
    return true;
}

static bool read_directory(struct importing *importing, const struct pe_image *image,
                           const struct table_form *form)
{
    uint32_t rva = image->directories[form->directory].rva;
    const struct section *section = rva ? section_at(&image->layout, rva) : NULL;
    if (!section)
        return true;
    importing->tables_rva = rva - MIN(rva - section->rva, (uint32_t)LARGEST_TABLES / 2);
    struct view view = pe_view_at(image, importing->tables_rva);
    size_t size = (size_t)MIN(view.size, (uint64_t)LARGEST_TABLES);
    uint8_t *bytes = view_load(&view, 0, size, NULL);
    importing->tables = cursor_over(bytes, bytes ? size : 0);
    bool succeeded = bytes;
    for (struct cursor in = tables_at(importing, rva);
         succeeded && in.size >= form->size && load32(in.at + form->dll_at) &&
         importing->steps++ < MAX_IMPORTS;
         skip(&in, form->size))
        succeeded = read_dll(importing, form, in.at);
    free(bytes);
    return succeeded;
}

static bool answer_from_row(struct importing *importing, const struct api_row *row)
{
    for (const char *at = row->names; *at;) {
        struct text name = {at, strcspn(at, " ")};
        at += name.size + (at[name.size] == ' ');
        for (uint32_t i = number_map_find(&importing->wanted, key_of(name)); i != NONE;
             i = importing->imports.items[i].earlier)
            // NOLINTNEXTLINE(*NullDereference): an index implies items
            if (!set_pops(importing, importing->imports.items[i].slot, row->pops))
                return false;
    }
    return true;
}

bool find_import_pops(const struct pe_image *image, struct number_map *pops)
{
    struct importing importing = {.on_import = note_for_pops, .pops = pops};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < COUNT_OF(FORMS); i++)
        succeeded = read_directory(&importing, image, &FORMS[i]);
    for (size_t i = 0; succeeded && importing.imports.count && i < COUNT_OF(WINDOWS_API); i++)
        succeeded = answer_from_row(&importing, &WINDOWS_API[i]);
    succeeded = succeeded && answer_from_row(&importing, &(struct api_row){IMPORT_NEVER_RETURNS,
                                                                           "abort exit _exit"});
    free(importing.wanted.slots);
    free(importing.imports.items);
    return succeeded;
}

bool find_import_names(const struct pe_image *image, struct import_names *names)
{
    struct importing importing = {.on_import = note_name, .names = names};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < COUNT_OF(FORMS); i++)
        succeeded = read_directory(&importing, image, &FORMS[i]);
    return buffer_close(&importing.scratch) && succeeded;
}
