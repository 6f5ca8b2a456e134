/* TD32 holds mangled names. These come out as the same build's map would have them. */
#include "demangle/borland.h"
#include "demangle/itanium.h"
#include "read/delphi_names.h"
#include "read/td32/td32.h"

static struct text demangle(struct td32 *td32, struct text stored)
{
    struct buffer *out = &td32->scratch;
    out->count = 0;
    if (td32->is_cxx
            ? !borland_demangle(stored, STYLE_CXX, out)
            : !itanium_demangle_pascal(stored, out) && !borland_demangle(stored, STYLE_PASCAL, out))
        put_text(out, stored);
    td32_spend(td32, out->count);
    return buffer_text(out);
}

/* The unit of a name: what precedes the last dot before any generic arguments. */
static struct text qualifier_of(struct text name)
{
    const char *arguments = text_find(name, "<");
    const char *dot = text_find_last(arguments ? text_between(name.at, arguments) : name, ".");
    return text_between(name.at, dot ? dot : name.at);
}

struct text td32_public_name(struct td32 *td32, uint32_t unit, struct text stored)
{
    struct text name = td32_keep(td32, demangle(td32, stored));
    if (td32->is_cxx || !name.size)
        return name;
    struct text unit_name = td32->model->units.items[unit].name,
                own = without_unit(name, unit_name);
    struct buffer *out = &td32->scratch;
    out->count = 0;
    if (text_is(own, "initialization")) {
        own = unit_name;
    } else if (text_starts(stored, "_ZN") && text_starts(own, "_") &&
               (text_is(unit_name, "System") || text_is(unit_name, "SysInit"))) {
        /* One of the compiler's helpers. */
        put_number(out, '@', 1);
        put_text(out, text_after(own, 1));
        own = buffer_text(out);
    } else if (own.size == name.size && text_find(name, "<") && qualifier_of(name).size) {
        /* An instance of another unit's generic. */
        struct text home = qualifier_of(name);
        put_printf(out, "{%.*s}", TEXT_ARGS(home));
        put_text(out, text_after(name, home.size + 1));
        own = buffer_text(out);
    }
    td32->has_failed = td32->has_failed || out->has_failed || !qualify(td32->model, unit, &own);
    return td32->has_failed ? text_of("") : own;
}

struct text td32_type_name(struct td32 *td32, uint32_t number)
{
    struct text name = demangle(td32, td32_raw_name(td32, number));
    size_t unit_size = td32->is_cxx ? 0 : qualifier_of(name).size;
    return td32_keep(td32, text_after(name, unit_size ? unit_size + 1 : 0));
}
