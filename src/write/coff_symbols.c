#include "write/coff_symbols.h"

static inline void put_record(const struct layout *layout, const struct section *section,
                              uint32_t rva, uint16_t type, uint64_t name_at, struct buffer *out)
{
    uint8_t *at = buffer_room(out, SYMBOL_SIZE);
    if (!at)
        return;
    at = store(store(at, 0, 4), name_at, 4);
    at = store(store(at, rva - section->rva, 4), section_number(layout, section), 2);
    buffer_advance(out, store(store(store(at, type, 2), SYMBOL_EXTERNAL, 1), 0, 1));
    buffer_drain(out);
}

static void write_records(const void *context, uint64_t name_at, struct buffer *out)
{
    const struct model *model = context;
    const struct section *section = model->layout.items;
    FOR_EACH (const struct routine, routine, model->routines) {
        while (routine->start >= section_end(section))
            section++;
        put_record(&model->layout, section, routine->start, SYMBOL_TYPE_FUNCTION, name_at, out);
        name_at += routine->name.size + 1;
    }
    FOR_EACH (const struct variable, variable, model->variables) {
        put_record(&model->layout, section_at(&model->layout, variable->rva), variable->rva, 0,
                   name_at, out);
        name_at += variable->name.size + 1;
    }
}

static void write_strings(const void *context, struct buffer *out)
{
    const struct model *model = context;
    put_routine_names((struct routines){model->routines.items, model->routines.count}, out);
    FOR_EACH (const struct variable, variable, model->variables) {
        put_string(out, variable->name);
        buffer_drain(out);
    }
}

struct pe_symbols coff_symbols(const struct model *model)
{
    struct pe_symbols symbols = {model->routines.count + model->variables.count, 0, write_records,
                                 write_strings, model};
    FOR_EACH (const struct routine, routine, model->routines)
        symbols.strings_size += routine->name.size + 1;
    FOR_EACH (const struct variable, variable, model->variables)
        symbols.strings_size += variable->name.size + 1;
    return symbols;
}
