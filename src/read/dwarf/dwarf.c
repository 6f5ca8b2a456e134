/* DWARF as a source: units, and the routines and variables in them under their qualified names. */
#include "base/parallel.h"
#include "base/path.h"
#include "demangle/fpc.h"
#include "read/dwarf/reader.h"

enum { PARALLEL_SIZE = 1 << 20, MAX_SCOPE_NAME_SIZE = 64 << 10 };

enum name_form {
    NAMING_WHOLE,  /* our own: each name is complete */
    NAMING_PASCAL, /* Unit.Class.Method */
    NAMING_CXX     /* space::Class::method */
};

/* An entry that gives a name to code or data, or to a scope around them. They come in order of
 * offset. */
struct named {
    uint32_t offset;
    uint32_t parent; /* an index, or NONE */
    uint32_t origin; /* the offset of the entry that has the name, or 0 */
    struct text name;
};

/* A definition may come before its declaration, so names are put together after the unit is read.
 */
struct definition {
    uint32_t named, rva, size; /* a variable has no size */
};

struct walk {
    struct source *source;
    struct dwarf_reader reader;
    enum name_form naming;
    ARRAY(struct named) named;
    ARRAY(struct definition) definitions;
    struct address_ranges ranges;
    struct buffer name;
};

static void define(struct walk *walk, Dwarf_Addr address, uint64_t size)
{
    struct definition definition = {(uint32_t)walk->named.count - 1,
                                    (uint32_t)(address - walk->reader.model->layout.base),
                                    (uint32_t)MIN(size, UINT32_MAX)};
    walk->reader.session.has_failed |= !ARRAY_PUSH(walk->definitions, definition);
}

static void define_routine(struct walk *walk, Dwarf_Die entry)
{
    code_of(&walk->reader.session, entry, &walk->ranges);
    FOR_EACH (const struct address_range, range, walk->ranges) {
        if (is_live_code(walk->reader.model, range->start))
            define(walk, range->start, range->end - range->start);
        else
            walk->reader.dropped++;
    }
}

/* Only a location that is nothing but an address makes a global. */
static void define_variable(struct walk *walk, Dwarf_Die entry)
{
    struct session *session = &walk->reader.session;
    const struct layout *layout = &walk->reader.model->layout;
    struct cursor expression = expression_of(session, entry, DW_AT_location);
    uint8_t operation = take8(&expression);
    Dwarf_Addr address = operation == DW_OP_addr ? take(&expression, address_size(layout)) : 0;
    if (operation == DW_OP_addrx)
        found(session, dwarf_debug_addr_index_to_addr(entry, take_uleb(&expression), &address,
                                                      &session->error));
    if (!expression.size && section_at(layout, address - layout->base))
        define(walk, address, 0);
}

static bool is_scope(Dwarf_Half tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

static void walk_children(struct walk *walk, Dwarf_Die parent, uint32_t scope, bool is_local,
                          unsigned depth)
{
    struct session *session = &walk->reader.session;
    if (depth > MAX_ENTRY_DEPTH)
        session_damaged(session, "its entries nest deeper than the limit of 256");
    for (Dwarf_Die entry = first_child(session, parent); entry;
         entry = next_sibling(session, entry)) {
        Dwarf_Half tag = tag_of(session, entry);
        if (tag == DW_TAG_lexical_block)
            walk_children(walk, entry, scope, is_local, depth + 1);
        if (!is_scope(tag) && (is_local || (tag != DW_TAG_variable &&
                                            (tag != DW_TAG_member || walk->naming != NAMING_CXX))))
            continue;
        struct named named = {(uint32_t)offset_of_entry(session, entry), scope, 0,
                              string_of(session, entry, DW_AT_name)};
        if (!named.name.size || walk->naming == NAMING_CXX)
            named.origin = (uint32_t)origin_of(session, entry);
        session->has_failed |= !ARRAY_PUSH(walk->named, named);
        if (tag == DW_TAG_subprogram)
            define_routine(walk, entry);
        else if (tag == DW_TAG_variable)
            define_variable(walk, entry);
        if (is_scope(tag) && walk->naming != NAMING_WHOLE)
            walk_children(walk, entry, (uint32_t)walk->named.count - 1,
                          is_local || tag == DW_TAG_subprogram, depth + 1);
    }
}

/* An origin in another unit, as link-time optimisation leaves, gives only its bare name. */
static struct named resolve(struct walk *walk, struct named named)
{
    struct session *session = &walk->reader.session;
    for (unsigned depth = 0; named.origin && depth < MAX_REFERENCE_DEPTH; depth++) {
        uint32_t index = ARRAY_FIND(walk->named, named.origin);
        Dwarf_Die entry = NULL;
        if (index != NONE && walk->named.items[index].offset == named.origin) {
            named = walk->named.items[index];
        } else if ((entry = entry_at(session, named.origin))) {
            named = (struct named){named.origin, NONE, (uint32_t)origin_of(session, entry),
                                   string_of(session, entry, DW_AT_name)};
            dwarf_dealloc_die(entry);
        }
    }
    return named;
}

/* Free Pascal names its own routines as it mangles them, behind a $: $fin$00000022, $UNIT_$$_init$.
 */
static void put_pascal_part(struct text name, struct buffer *out)
{
    const char *mark = text_find(name, "_$$_");
    if (mark)
        name = text_between(mark + 4, text_end(name));
    else if (text_starts(name, "$fin$") || text_is(name, "$main"))
        text_take(&name, "$");
    fpc_put_own_name(name, out);
}

/* False if the entry has no name. */
static bool put_name(struct walk *walk, uint32_t index)
{
    struct text parts[MAX_ENTRY_DEPTH];
    size_t count = 0;
    for (size_t size = 0; index != NONE && count < MAX_ENTRY_DEPTH && size < MAX_SCOPE_NAME_SIZE;) {
        struct named named = resolve(walk, walk->named.items[index]);
        parts[count++] = named.name;
        size += named.name.size;
        index = named.parent;
    }
    struct buffer *out = &walk->name;
    out->count = 0;
    if (!count || !parts[0].size)
        return false;
    if (walk->naming == NAMING_PASCAL)
        put_text(out, walk->reader.model->units.items[walk->reader.unit].name);
    while (count--) {
        if (parts[count].size && out->count)
            put_text(out, text_of(walk->naming == NAMING_PASCAL ? "." : "::"));
        if (walk->naming == NAMING_PASCAL)
            put_pascal_part(parts[count], out);
        else
            put_text(out, parts[count]);
    }
    return true;
}

static bool add_definition(struct walk *walk, struct definition definition)
{
    struct model *model = walk->reader.model;
    if (!put_name(walk, definition.named))
        return true;
    struct text name = buffer_text(&walk->name);
    if (walk->name.has_failed || !dwarf_decode(&walk->reader, &name))
        return false;
    if (!definition.size)
        return model_add_variable(model, walk->reader.unit, definition.rva, name);
    return model_add_range(model, walk->reader.unit, definition.rva, definition.size) &&
           model_add_routine(model, definition.rva, definition.size, name);
}

static void read_unit(struct walk *walk, Dwarf_Die entry)
{
    struct session *session = &walk->reader.session;
    struct model *model = walk->reader.model;
    Dwarf_Unsigned language = 0;
    Dwarf_Attribute attribute = attribute_of(session, entry, DW_AT_language);
    if (attribute) {
        found(session, dwarf_formudata(attribute, &language, &session->error));
        dwarf_dealloc_attribute(attribute);
    }
    struct text producer = string_of(session, entry, DW_AT_producer),
                name = unit_name_of_file(string_of(session, entry, DW_AT_name));
    walk->naming = text_starts(producer, "map2dwarf")     ? NAMING_WHOLE
                   : text_starts(producer, "Free Pascal") ? NAMING_PASCAL
                                                          : NAMING_CXX;
    walk->source->is_own |= walk->naming == NAMING_WHOLE;
    walk->reader.decoder.encoding = walk->naming == NAMING_WHOLE ? NULL : walk->source->encoding;
    if (!dwarf_decode(&walk->reader, &name))
        return;
    walk->reader.unit =
        model_add_unit(model, name.size ? name : text_of("unnamed"),
                       language == DW_LANG_Pascal83 ? LANGUAGE_PASCAL : LANGUAGE_CXX);
    session->has_failed |= walk->reader.unit == NONE;
    walk->named.count = walk->definitions.count = 0;
    walk_children(walk, entry, NONE, false, 0);
    FOR_EACH (const struct definition, definition, walk->definitions)
        session->has_failed = session->has_failed || !add_definition(walk, *definition);
    dwarf_read_lines(&walk->reader, entry);
}

/* libdwarf is the slow part, so each thread reads a share of the units into a model of its own. */
struct shares {
    struct source *source;
    struct dwarf_sections sections;
    size_t info_size, count;
    struct model *models;
};

static bool read_share(void *context, size_t share, m2d_report *report)
{
    const struct shares *shares = context;
    struct walk walk = {
        .source = shares->source,
        .reader = {.model = &shares->models[share], .decoder.encoding = shares->source->encoding}};
    struct session *session = &walk.reader.session;
    bool is_open = session_open(session, &shares->sections, report);
    for (Dwarf_Die unit; is_open && (unit = next_unit(session)); dwarf_dealloc_die(unit))
        if (offset_of_entry(session, unit) * shares->count / shares->info_size == share)
            read_unit(&walk, unit);
    name_decoder_free(&walk.reader.decoder);
    free(walk.named.items);
    free(walk.definitions.items);
    free(walk.ranges.items);
    buffer_close(&walk.name);
    return session_close(session);
}

static bool read_shares(struct shares *shares, struct model *model, m2d_report *report)
{
    shares->count = MAX(MIN(shares->source->threads, shares->info_size / PARALLEL_SIZE), 1);
    shares->models = array_zeroed(shares->count, sizeof *shares->models);
    if (!shares->models)
        return false;
    for (size_t i = 0; i < shares->count; i++)
        shares->models[i].layout = model->layout;
    bool succeeded =
        parallel_run(shares->count, (unsigned)shares->count, read_share, shares, report);
    for (size_t i = 0; i < shares->count; i++) {
        succeeded = succeeded && model_append(model, &shares->models[i]);
        model_free(&shares->models[i]);
    }
    free(shares->models);
    return succeeded;
}

static bool read_dwarf(struct source *source, struct model *model, m2d_report *report)
{
    struct pe_image holder;
    struct shares shares = {.source = source};
    if (!pe_open(&holder, &source->file, report))
        return false;
    if (!source->image)
        model->layout = holder.layout;
    const struct section *info = section_named(&holder.layout, ".debug_info");
    shares.info_size = info ? info->size + 1 : 1;
    bool succeeded = dwarf_sections_load(&shares.sections, &holder, report) &&
                     read_shares(&shares, model, report);
    dwarf_sections_free(&shares.sections);
    return succeeded;
}

static bool holds_dwarf(const struct file_head *head)
{
    return pe_recognise(head->file);
}

static struct view dwarf_within(const struct pe_image *holder)
{
    return pe_has_dwarf(holder) ? holder->file : view_empty(&holder->file);
}

const struct source_kind DWARF_SOURCE = {
    .name = "DWARF",
    .recognise = holds_dwarf,
    .embedded_in = dwarf_within,
    .rank = RANK_FULL,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 4,
    .line_advice = "Compile with line information, as -gw3 or -g gives.",
    .read = read_dwarf,
};
