/* Stabs as a source: what Free Pascal's plain -g writes on Win32, and GCC's -gstabs. */
#include "read/stabs/stabs.h"

#include "base/path.h"
#include "demangle/fpc.h"

enum {
    N_HEADER = 0x00,
    N_FUN = 0x24,
    N_STSYM = 0x26,
    N_LCSYM = 0x28,
    N_RSYM = 0x40,
    N_SLINE = 0x44,
    N_SO = 0x64,
    N_LSYM = 0x80,
    N_SOL = 0x84,
    N_PSYM = 0xA0,
    N_RBRAC = 0xE0,
};

enum { STAB_SIZE = 12, BYTES_READ_FOR_A_BYTE = 16 };

struct stab {
    uint8_t kind;
    uint16_t line;
    uint32_t value;
    struct text text;
};

/* A parameter or variable of the routine in hand. One may have two stabs: where it arrives, and
 * where it stays. */
struct named_local {
    struct local local;
    bool has_home, has_arrival, has_register;
    int32_t home;
    uint16_t arrival, register_number;
};

struct stab_walk {
    struct stabs_reader reader;
    struct text folder;
    uint32_t unit, file;
    bool is_pascal;

    bool is_in_routine;
    struct routine routine; /* its start is 0 if the linker has dropped it */
    uint32_t result_type, first_statement, last_line_at;
    ARRAY(struct named_local) locals;
};

struct text stabs_keep(struct stabs_reader *reader, struct text name)
{
    bool is_kept =
        !reader->has_failed && !reader->scratch.has_failed &&
        (decode_name(&reader->decoder, &name) ||
         name_decoder_fail(&reader->decoder, name, reader->source->file.path, 0, reader->report)) &&
        pool_keep(&reader->model->pool, &name);
    return stabs_noting(reader, is_kept) ? name : text_of("");
}

static uint32_t rva_of(const struct stab_walk *walk, uint32_t address)
{
    const struct layout *layout = &walk->reader.model->layout;
    uint32_t rva = address - (uint32_t)layout->base;
    return section_at(layout, rva) ? rva : 0;
}

/* Free Pascal writes a method as CLASS__NAME. */
static struct text qualified(struct stab_walk *walk, struct text outer, struct text name)
{
    struct buffer *out = &walk->reader.scratch;
    if (!walk->is_pascal)
        return stabs_keep(&walk->reader, name);
    out->count = 0;
    put_text(out, walk->reader.model->units.items[walk->unit].name);
    put_number(out, '.', 1);
    const struct text parts[] = {outer, name};
    for (size_t i = !outer.size; i < COUNT_OF(parts); i++) {
        const char *mark = parts[i].size ? text_find(text_after(parts[i], 1), "__") : NULL;
        if (mark) {
            put_text(out, text_between(parts[i].at, mark));
            put_number(out, '.', 1);
        }
        fpc_put_own_name(text_between(mark ? mark + 2 : parts[i].at, text_end(parts[i])), out);
        put_text(out, text_of(i ? "" : "."));
    }
    return stabs_keep(&walk->reader, buffer_text(out));
}

/* Offsets count from EBP or, with no frame pointer, from ESP between statements. */
static bool add_locations(struct stab_walk *walk, const struct named_local *named)
{
    struct scopes *scopes = &walk->reader.model->scopes;
    const struct routine *routine = &walk->routine;
    uint32_t settled = MAX(walk->first_statement, routine->start + 1);
    return walk->reader.model->layout.is64 ||
           ((!named->has_home ||
             scopes_add_location(scopes,
                                 (struct location){0, UINT32_MAX, LOCATION_MEMORY,
                                                   REGISTER_BORLAND_FRAME, 0, named->home})) &&
            (!named->has_arrival ||
             scopes_add_location(scopes,
                                 (struct location){routine->start, routine->start + 1,
                                                   LOCATION_REGISTER, named->arrival, 0, 0})) &&
            (!named->has_register ||
             scopes_add_location(scopes,
                                 (struct location){settled, routine_end(routine), LOCATION_REGISTER,
                                                   named->register_number, 0, 0})));
}

static void end_routine(struct stab_walk *walk)
{
    struct model *model = walk->reader.model;
    struct routine *routine = &walk->routine;
    bool succeeded = true;
    if (walk->is_in_routine && routine->start) {
        routine->size = MAX(routine->size, walk->last_line_at - routine->start + 1);
        routine->size = MIN(routine->size, section_end(section_at(&model->layout, routine->start)) -
                                               routine->start);
        routine->scope =
            scopes_add(&model->scopes,
                       (struct scope){.kind = SCOPE_ROUTINE, .result_type = walk->result_type});
        succeeded = routine->scope &&
                    model_add_range(model, walk->unit, routine->start, routine->size) &&
                    ARRAY_PUSH(model->routines, *routine);
        FOR_EACH (struct named_local, named, walk->locals) {
            named->local.scope = routine->scope;
            succeeded = succeeded && scopes_add_local(&model->scopes, named->local) &&
                        add_locations(walk, named);
        }
    }
    stabs_noting(&walk->reader, succeeded);
    walk->is_in_routine = false;
    walk->locals.count = 0;
}

/* NAME:Ftype, and for a nested routine ,NAME,OUTER. GCC ends a routine with a nameless stab. */
static void read_routine(struct stab_walk *walk, struct stab stab, struct text name)
{
    if (!name.size)
        walk->routine.size = stab.value;
    end_routine(walk);
    if (!text_take(&stab.text, "F") && !text_take(&stab.text, "f"))
        return;
    uint32_t start = rva_of(walk, stab.value);
    start = start && section_is_code(section_at(&walk->reader.model->layout, start)) ? start : 0;
    walk->result_type = stabs_take_type(&walk->reader, &stab.text);
    const char *last_comma = text_find_last(stab.text, ",");
    struct text outer =
        text_between(last_comma ? last_comma + 1 : text_end(stab.text), text_end(stab.text));
    walk->routine = (struct routine){.start = start, .name = qualified(walk, outer, name)};
    walk->is_in_routine = true;
    walk->first_statement = 0;
    walk->last_line_at = start;
}

/* The letter before the type: p and v for a parameter by value and by reference, R, P and a for one
 * that arrives in a register, r for a variable in one, and X for another name of the result. */
static void read_local(struct stab_walk *walk, struct stab stab, struct text name)
{
    struct stabs_reader *reader = &walk->reader;
    char letter = ' ';
    if (stab.text.size && !is_digit(*stab.text.at) && *stab.text.at != '(')
        letter = *stab.text.at;
    stab.text = text_after(stab.text, letter != ' ');
    uint32_t type = stabs_take_type(reader, &stab.text);
    if (!walk->is_in_routine || !strchr(" pvRPar", letter))
        return;
    if (letter == 'v' || letter == 'a') {
        type = types_add(&reader->model->types,
                         (struct type){.kind = TYPE_REFERENCE,
                                       .target = type,
                                       .size = (uint32_t)address_size(&reader->model->layout)});
        stabs_noting(reader, type);
    }
    name = stabs_keep(reader, text_is(name, "$t") ? text_of("Self") : name);
    struct named_local *named =
        walk->locals.count ? &walk->locals.items[walk->locals.count - 1] : NULL;
    if (!walk->locals.count || !named->local.is_parameter || !text_equal(named->local.name, name)) {
        if (!stabs_noting(reader,
                          ARRAY_PUSH(walk->locals,
                                     (struct named_local){
                                         .local = {.is_parameter = letter != ' ' && letter != 'r',
                                                   .name = name}})))
            return;
        named = &walk->locals.items[walk->locals.count - 1];
    }
    named->local.type = type;
    if (stab.kind != N_RSYM) {
        named->has_home = true;
        named->home = (int32_t)stab.value;
    } else if (stab.value < X86_EIP && letter == 'R') {
        named->has_arrival = true;
        named->arrival = (uint16_t)stab.value;
    } else if (stab.value < X86_EIP) {
        named->has_register = true;
        named->register_number = (uint16_t)stab.value;
    }
}

static void read_type_name(struct stab_walk *walk, struct stab stab, struct text name)
{
    uint32_t number = stabs_take_type(&walk->reader, &stab.text);
    name = stabs_keep(&walk->reader, text_trim(name));
    struct type *type = number ? &walk->reader.model->types.items[number - 1] : NULL;
    if (type && !type->name.size)
        type->name = name;
}

static void read_global(struct stab_walk *walk, struct stab stab, struct text name)
{
    stab.text = text_after(stab.text, MIN(stab.text.size, 1));
    struct variable variable = {
        rva_of(walk, stab.value), walk->unit, {0}, stabs_take_type(&walk->reader, &stab.text)};
    if (!variable.rva || text_starts(name, "vmt_"))
        return;
    variable.name = qualified(walk, text_of(""), name);
    stabs_noting(&walk->reader, ARRAY_PUSH(walk->reader.model->variables, variable));
}

static void read_named(struct stab_walk *walk, struct stab stab)
{
    const char *colon = text_find(stab.text, ":");
    struct text name = text_between(stab.text.at, colon ? colon : text_end(stab.text));
    stab.text = text_after(stab.text, name.size + (colon != NULL));
    if (stab.kind == N_FUN)
        read_routine(walk, stab, name);
    else if (stab.kind == N_STSYM || stab.kind == N_LCSYM)
        read_global(walk, stab, name);
    else if (text_take(&stab.text, "Tt") || text_take(&stab.text, "T") ||
             text_take(&stab.text, "t"))
        read_type_name(walk, stab, name);
    else if (colon && !text_starts(stab.text, "c"))
        read_local(walk, stab, name);
}

static void set_file(struct stab_walk *walk, struct text path)
{
    struct buffer *out = &walk->reader.scratch;
    bool is_absolute =
        text_starts(path, "/") || text_starts(path, "\\") || (path.size > 1 && path.at[1] == ':');
    out->count = 0;
    put_text(out, is_absolute ? text_of("") : walk->folder);
    put_text(out, path);
    path = stabs_keep(&walk->reader, buffer_text(out));
    stabs_noting(&walk->reader, (walk->file = names_add(&walk->reader.model->files, path)) != NONE);
}

/* A unit starts with its folder and then its file, and ends with no name. */
static void read_unit_mark(struct stab_walk *walk, struct text path)
{
    end_routine(walk);
    walk->unit = NONE;
    if (!path.size || text_ends(path, "/") || text_ends(path, "\\")) {
        walk->folder = path;
        return;
    }
    free(walk->reader.type_numbers.slots);
    walk->reader.type_numbers = (struct number_map){0};
    walk->is_pascal = !text_find_last(path, ".") || lower_case(text_find_last(path, ".")[1]) != 'c';
    walk->unit =
        model_add_unit(walk->reader.model, stabs_keep(&walk->reader, unit_name_of_file(path)),
                       walk->is_pascal ? LANGUAGE_PASCAL : LANGUAGE_CXX);
    stabs_noting(&walk->reader, walk->unit != NONE);
    set_file(walk, path);
}

static void read_line(struct stab_walk *walk, struct stab stab)
{
    uint32_t rva = walk->routine.start + stab.value;
    if (!walk->is_in_routine || !walk->routine.start || rva < walk->routine.start)
        return;
    if (stab.value && !walk->first_statement)
        walk->first_statement = rva;
    walk->last_line_at = MAX(walk->last_line_at, rva);
    stabs_noting(&walk->reader, line_table_add(&walk->reader.model->lines,
                                               (struct line){rva, stab.line, walk->file}));
}

static void read_stab(struct stab_walk *walk, struct stab stab)
{
    if (stab.kind == N_SO)
        read_unit_mark(walk, stab.text);
    else if (walk->unit == NONE)
        return;
    else if (stab.kind == N_SOL && stab.text.size)
        set_file(walk, stab.text);
    else if (stab.kind == N_SLINE)
        read_line(walk, stab);
    else if (stab.kind == N_RBRAC) /* Free Pascal's one block is the whole routine */
        walk->routine.size = MAX(walk->routine.size, stab.value);
    else if (stab.kind == N_FUN || stab.kind == N_STSYM || stab.kind == N_LCSYM ||
             stab.kind == N_RSYM || stab.kind == N_LSYM || stab.kind == N_PSYM)
        read_named(walk, stab);
}

/* Each header gives the size of the strings that the stabs up to the next one count from. */
static bool read_all(struct stab_walk *walk, struct cursor stabs, struct cursor strings)
{
    uint64_t base = 0, next_base = 0,
             budget = BYTES_READ_FOR_A_BYTE * ((uint64_t)stabs.size + strings.size);
    for (size_t index = 0; stabs.size >= STAB_SIZE && !walk->reader.has_failed; index++) {
        uint32_t offset = take32(&stabs);
        struct stab stab = {.kind = take8(&stabs)};
        skip(&stabs, 1); /* unused */
        stab.line = take16(&stabs);
        stab.value = take32(&stabs);
        if (stab.kind == N_HEADER) {
            base = next_base;
            next_base += stab.value;
            continue;
        }
        struct cursor text = cursor_at(strings, base + offset);
        stab.text = offset ? take_string(&text) : text_of("");
        uint64_t cost = stab.text.size + (stab.kind == N_SOL ? walk->folder.size / 64 : 0);
        if ((offset && text.is_short) || cost > budget)
            return FAIL(walk->reader.report, walk->reader.source->file.path,
                        "its stabs are damaged: the string of stab %zu is not where it says\n"
                        "Build the program again, or compile with -gw3.",
                        index);
        budget -= cost;
        read_stab(walk, stab);
    }
    end_routine(walk);
    return !walk->reader.has_failed;
}

static uint8_t *load_section(const struct pe_image *holder, const struct section *section,
                             struct cursor *bytes, m2d_report *report)
{
    struct view view = section ? pe_section_view(holder, section) : view_empty(&holder->file);
    uint8_t *memory = view_load(&view, 0, view.size, report);
    *bytes = cursor_over(memory, memory ? (size_t)view.size : 0);
    return memory;
}

static bool read_stabs(struct source *source, struct model *model, m2d_report *report)
{
    struct pe_image holder;
    if (!pe_open(&holder, &source->file, report))
        return false;
    model->layout = source->image ? source->image->layout : holder.layout;
    struct stab_walk walk = {
        .reader = {source, model, report,
                   .decoder = {.encoding = source->encoding, .is_mostly_utf8 = true}},
        .folder = text_of(""),
        .unit = NONE};
    struct cursor stabs, strings;
    uint8_t *stab_bytes = load_section(&holder, pe_stabs(&holder), &stabs, report),
            *string_bytes =
                load_section(&holder, section_named(&holder.layout, ".stabstr"), &strings, report);
    bool succeeded = stab_bytes && string_bytes && read_all(&walk, stabs, strings);
    free(stab_bytes);
    free(string_bytes);
    free(walk.locals.items);
    free(walk.reader.members.items);
    free(walk.reader.type_numbers.slots);
    buffer_close(&walk.reader.scratch);
    name_decoder_free(&walk.reader.decoder);
    return succeeded;
}

static struct view stabs_within(const struct pe_image *holder)
{
    return pe_stabs(holder) ? holder->file : view_empty(&holder->file);
}

const struct source_kind STABS_SOURCE = {
    .name = "stabs",
    .embedded_in = stabs_within,
    .is_the_compilers = true,
    .rank = RANK_FULL,
    .naming = NAMING_DERIVED,
    .max_gigabytes = 4,
    .line_advice = "Compile with line information, as -gw3 or -g gives.",
    .read = read_stabs,
};
