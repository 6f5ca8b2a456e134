/* Delphi's names of publics, as its maps have them and the JCL copies them. */
#ifndef READ_DELPHI_NAMES_H
#define READ_DELPHI_NAMES_H

#include "model/model.h"

/* A package's own unit is written with a leading dot. */
static inline struct text without_package_dot(struct text unit)
{
    text_take(&unit, ".");
    return unit;
}

/* Old compilers leave the unit out. */
static inline struct text without_unit(struct text name, struct text unit)
{
    bool has_unit =
        name.size > unit.size && name.at[unit.size] == '.' &&
        (text_has_prefix(name, unit) || text_equal_nocase((struct text){name.at, unit.size}, unit));
    return has_unit ? text_after(name, unit.size + 1) : name;
}

/* Type information, the compiler's numbered constants, and Win64's unwind tables. */
static inline bool is_delphi_data(struct text own)
{
    return !own.size || own.at[0] == '.' || text_starts(own, "$unwind$") ||
           text_starts(own, "$pdata$");
}

/* Replaces the name by Unit.Name, built straight in the model's pool. */
static inline bool qualify(struct model *model, uint32_t unit, struct text *name)
{
    struct text prefix = model->units.items[unit].name;
    size_t size = prefix.size + 1 + name->size;
    char *full = pool_take(&model->pool, size);
    if (!full)
        return false;
    memcpy(full, prefix.at, prefix.size);
    full[prefix.size] = '.';
    memcpy(full + prefix.size + 1, name->at, name->size);
    *name = (struct text){full, size};
    return true;
}

#endif
