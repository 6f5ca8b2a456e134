/* Where each variable is at an address. It asks the DWARF itself, since the model holds no
 * expressions. */
#include "query/expression.h"
#include "query/program.h"
#include "write/dwarf/dwarf.h"

enum { MAX_LISTED_CALLS = 8 };

/* A stretch of a routine's code, or the return address of a call in one. */
struct site {
    uint32_t start, end;
    Dwarf_Off entry, routine;
    Dwarf_Addr base;
    Dwarf_Half version;
    struct text callee;
};

struct variable_finder {
    struct dwarf_sections sections;
    struct session session;
    ARRAY(struct site) routines, calls;
    struct address_ranges ranges;
    struct buffer words;
    uint64_t base;
};

/* The name of an entry, or of the one that it is an instance of. */
static struct text name_of(struct session *session, Dwarf_Die entry)
{
    struct text name = string_of(session, entry, DW_AT_name);
    Dwarf_Off origin = name.size ? 0 : origin_of(session, entry);
    Dwarf_Die other;
    for (unsigned depth = 0;
         depth < MAX_REFERENCE_DEPTH && !name.size && (other = entry_at(session, origin));
         depth++) {
        name = string_of(session, other, DW_AT_name);
        origin = origin_of(session, other);
        dwarf_dealloc_die(other);
    }
    return name;
}

static void index_call(struct variable_finder *finder, Dwarf_Die entry, struct site site)
{
    struct session *session = &finder->session;
    Dwarf_Addr address = 0;
    Dwarf_Attribute attribute = attribute_of(session, entry, DW_AT_call_return_pc);
    if (attribute || (attribute = attribute_of(session, entry, DW_AT_low_pc))) {
        found(session, dwarf_formaddr(attribute, &address, &session->error));
        dwarf_dealloc_attribute(attribute);
    }
    site.start = (uint32_t)(address - finder->base);
    site.callee = name_of(session, entry);
    session->has_failed |=
        site.callee.size && address > finder->base && !ARRAY_PUSH(finder->calls, site);
}

static void index_children(struct variable_finder *finder, Dwarf_Die parent, Dwarf_Off routine,
                           unsigned depth)
{
    struct session *session = &finder->session;
    if (depth > MAX_ENTRY_DEPTH)
        session_damaged(session, "its entries nest deeper than the limit of 256");
    for (Dwarf_Die entry = first_child(session, parent); entry;
         entry = next_sibling(session, entry)) {
        Dwarf_Half tag = tag_of(session, entry);
        struct site site = {.entry = offset_of_entry(session, entry),
                            .routine = routine,
                            .base = session->base,
                            .version = session->version};
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            index_call(finder, entry, site);
        finder->ranges.count = 0;
        if (tag == DW_TAG_subprogram)
            code_of(session, entry, &finder->ranges);
        FOR_EACH (const struct address_range, range, finder->ranges) {
            site.start = (uint32_t)(range->start - finder->base);
            site.end = (uint32_t)(range->end - finder->base);
            session->has_failed |=
                range->start > finder->base && !ARRAY_PUSH(finder->routines, site);
        }
        index_children(finder, entry, tag == DW_TAG_subprogram ? site.entry : routine, depth + 1);
    }
}

/* TD32 is first written as DWARF, so that one explanation serves both. */
static bool write_sections(const struct model *model, struct dwarf_sections *sections)
{
    struct dwarf dwarf;
    bool succeeded = dwarf_plan(&dwarf, model);
    for (size_t i = 0; succeeded && i < DWARF_SECTION_COUNT; i++) {
        struct buffer content = {0};
        DWARF_SECTIONS[i].write(&dwarf, &content);
        succeeded = dwarf_sections_add(sections, DWARF_SECTIONS[i].name, &content);
    }
    dwarf_free(&dwarf);
    return succeeded;
}

static bool start_finder(struct variable_finder *finder, const m2d_program *program,
                         m2d_report *report)
{
    struct pe_image holder;
    finder->base = program->model.layout.base;
    finder->sections = (struct dwarf_sections){.path = program->source->file.path,
                                               .is64 = program->model.layout.is64};
    bool is_loaded = program->source->kind == &DWARF_SOURCE
                         ? pe_open(&holder, &program->source->file, report) &&
                               dwarf_sections_load(&finder->sections, &holder, report)
                         : write_sections(&program->model, &finder->sections);
    if (!is_loaded || !session_open(&finder->session, &finder->sections, report))
        return false;
    for (Dwarf_Die unit; (unit = next_unit(&finder->session)); dwarf_dealloc_die(unit))
        index_children(finder, unit, 0, 0);
    return ARRAY_SORT(finder->routines) && !finder->session.has_failed;
}

void variable_finder_free(struct variable_finder *finder)
{
    if (!finder)
        return;
    session_close(&finder->session);
    dwarf_sections_free(&finder->sections);
    free(finder->routines.items);
    free(finder->calls.items);
    free(finder->ranges.items);
    buffer_close(&finder->words);
    free(finder);
}

struct question {
    struct variable_finder *finder;
    struct explaining explaining;
    void (*on_variable)(const m2d_variable *variable, void *context);
    void *context;
};

/* What one call puts in those registers. The caller's frame is as it is at the call. */
static bool put_call(struct variable_finder *finder, const struct site *call, uint32_t registers)
{
    struct session *session = &finder->session;
    struct buffer *out = &finder->words;
    Dwarf_Die entry = entry_at(session, call->entry), caller = entry_at(session, call->routine);
    struct explaining explaining = {session, caller, finder->base + call->start - 1, 0};
    size_t before = out->count;
    for (Dwarf_Die parameter = entry && caller ? first_child(session, entry) : NULL; parameter;
         parameter = next_sibling(session, parameter)) {
        struct cursor location = expression_of(session, parameter, DW_AT_location);
        unsigned number = take8(&location) - (unsigned)DW_OP_reg0;
        size_t start = out->count;
        if (number >= 32 || !(registers >> number & 1))
            continue;
        put_printf(out, "; the call in %s that returns to 0x%" PRIx64 " sets ",
                   name_of(session, caller).at, finder->base + call->start);
        put_register(finder->sections.is64, number, out);
        put_printf(out, " to ");
        if (!explain_value(&explaining, parameter, DW_AT_call_value, out) &&
            !explain_value(&explaining, parameter, DW_AT_GNU_call_site_value, out))
            out->count = start;
    }
    if (entry)
        dwarf_dealloc_die(entry);
    if (caller)
        dwarf_dealloc_die(caller);
    return out->count > before;
}

static void put_calls(struct question *question)
{
    struct variable_finder *finder = question->finder;
    struct text callee = name_of(&finder->session, question->explaining.routine);
    size_t listed = 0;
    FOR_EACH (const struct site, call, finder->calls) {
        if (!text_equal(call->callee, callee))
            continue;
        if (listed == MAX_LISTED_CALLS) {
            put_printf(&finder->words, "; there are more calls");
            return;
        }
        listed += put_call(finder, call, question->explaining.entry_registers);
    }
}

static bool put_constant(struct session *session, Dwarf_Die entry, struct buffer *out)
{
    Dwarf_Attribute attribute = attribute_of(session, entry, DW_AT_const_value);
    Dwarf_Half form = 0;
    Dwarf_Signed value;
    Dwarf_Unsigned bits;
    if (!attribute)
        return false;
    found(session, dwarf_whatform(attribute, &form, &session->error));
    bool is_unsigned = form == DW_FORM_udata || form == DW_FORM_data1 || form == DW_FORM_data2 ||
                       form == DW_FORM_data4 || form == DW_FORM_data8;
    if ((form == DW_FORM_sdata || form == DW_FORM_implicit_const) &&
        found(session, dwarf_formsdata(attribute, &value, &session->error)))
        put_printf(out, "the constant %" PRId64, (int64_t)value);
    else if (is_unsigned && found(session, dwarf_formudata(attribute, &bits, &session->error)))
        put_printf(out, "the constant %" PRIu64, (uint64_t)bits);
    else
        put_printf(out, "a constant");
    dwarf_dealloc_attribute(attribute);
    return true;
}

static void tell_variable(struct question *question, Dwarf_Die entry, const char *inlined)
{
    struct session *session = &question->finder->session;
    struct buffer *words = &question->finder->words;
    words->count = 0;
    question->explaining.entry_registers = 0;
    if (!put_constant(session, entry, words))
        explain_location(&question->explaining, entry, DW_AT_location, words);
    if (question->explaining.entry_registers)
        put_calls(question);
    put(words, 0, 1);
    m2d_variable variable = {name_of(session, entry).at,
                             tag_of(session, entry) == DW_TAG_formal_parameter, inlined,
                             buffer_text(words).at};
    session->has_failed |= words->has_failed;
    if (!session->has_failed && *variable.name)
        question->on_variable(&variable, question->context);
}

static bool covers(struct question *question, Dwarf_Die block)
{
    code_of(&question->finder->session, block, &question->finder->ranges);
    FOR_EACH (const struct address_range, range, question->finder->ranges)
        if (range->start <= question->explaining.address &&
            question->explaining.address < range->end)
            return true;
    return false;
}

/* Indexing has already held the depth to its limit. */
static void tell_scope(struct question *question, Dwarf_Die scope, const char *inlined)
{
    struct session *session = &question->finder->session;
    for (Dwarf_Die entry = first_child(session, scope); entry;
         entry = next_sibling(session, entry)) {
        Dwarf_Half tag = tag_of(session, entry);
        if (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable)
            tell_variable(question, entry, inlined);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 covers(question, entry))
            tell_scope(question, entry,
                       tag == DW_TAG_lexical_block ? inlined : name_of(session, entry).at);
    }
}

static bool tell_variables(struct question *question, uint32_t rva)
{
    struct variable_finder *finder = question->finder;
    uint32_t index = ARRAY_FIND(finder->routines, rva);
    if (index == NONE || rva >= finder->routines.items[index].end)
        return !finder->session.has_failed;
    const struct site *site = &finder->routines.items[index];
    finder->session.base = site->base;
    finder->session.version = site->version;
    question->explaining = (struct explaining){
        &finder->session, entry_at(&finder->session, site->entry), finder->base + rva, 0};
    if (question->explaining.routine) {
        tell_scope(question, question->explaining.routine, NULL);
        dwarf_dealloc_die(question->explaining.routine);
    }
    return !finder->session.has_failed;
}

bool m2d_variables(m2d_program *program, uint64_t rva,
                   void (*on_variable)(const m2d_variable *variable, void *context), void *context,
                   m2d_report *report)
{
    if (rva > UINT32_MAX || !program->source ||
        (program->source->kind != &DWARF_SOURCE && !program->model.scopes.locals.count))
        return true;
    if (!program->finder && (!(program->finder = array_zeroed(1, sizeof *program->finder)) ||
                             !start_finder(program->finder, program, report))) {
        variable_finder_free(program->finder);
        program->finder = NULL;
        return report_conclude(report, false);
    }
    program->finder->session.report = report;
    program->finder->session.has_failed = false;
    struct question question = {
        .finder = program->finder, .on_variable = on_variable, .context = context};
    return report_conclude(report, tell_variables(&question, (uint32_t)rva));
}
