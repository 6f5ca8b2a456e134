/* Where each variable is at an address. */
#include <inttypes.h>

#include "code/passes.h"
#include "query/expression.h"
#include "query/program.h"

struct question {
    m2d_program *program;
    const struct model *model;
    const struct routine *routine;
    uint32_t rva;
    struct buffer words;
    void (*on_variable)(const m2d_variable *variable, void *context);
    void *context;
};

/* What one call puts in those registers. False if it says nothing of them. */
static bool put_call(const struct model *model, const struct call *call, uint32_t registers,
                     struct buffer *out)
{
    const struct routine *caller = model_routine_at(model, (uint32_t)call->return_rva - 1);
    size_t before = out->count;
    FOR_EACH (const struct location, argument,
              locations_at(&model->scopes, call->first_argument, call->argument_count)) {
        if (!caller || argument->register_number >= 32 ||
            !(registers >> argument->register_number & 1))
            continue;
        put_printf(out, "; the call in %s that returns to 0x%" PRIx64 " sets ", caller->name.at,
                   model->layout.base + call->return_rva);
        put_register_name(&model->layout, argument->register_number, out);
        put_printf(out, " to ");
        explain_value(&(struct explaining){model, 0}, argument, out);
    }
    return out->count > before;
}

/* The callers may lie in any unit, so this is the one question that reads the whole source. */
static void put_calls(struct question *question, uint32_t registers)
{
    enum { MAX_LISTED = 8 };
    struct parts *parts = question->program->variables;
    const struct model *whole = parts ? parts_whole_model(parts) : question->model;
    size_t listed = 0;
    for (size_t i = 0; whole && i < whole->scopes.calls.count; i++) {
        const struct call *call = &whole->scopes.calls.items[i];
        if (!text_equal(call->callee, question->routine->name))
            continue;
        if (listed == MAX_LISTED) {
            put_printf(&question->words, "; there are more calls");
            return;
        }
        listed += put_call(whole, call, registers, &question->words);
    }
}

static const struct location *location_at(const struct scopes *scopes, const struct local *local,
                                          uint32_t rva)
{
    FOR_EACH (const struct location, location, locations_of(scopes, local))
        if (location->start <= rva && rva < location->end)
            return location;
    return NULL;
}

static void tell_variable(struct question *question, const struct local *local, const char *inlined)
{
    struct buffer *words = &question->words;
    struct explaining explaining = {question->model, 0};
    const struct location *location = location_at(&question->model->scopes, local, question->rva);
    words->count = 0;
    if (location)
        explain_location(&explaining, location, words);
    else
        put_printf(words, "optimised out");
    if (explaining.entry_registers)
        put_calls(question, explaining.entry_registers);
    put_number(words, 0, 1);
    if (!words->has_failed && local->name.size)
        question->on_variable(
            &(m2d_variable){local->name.at, local->is_parameter, inlined, buffer_text(words).at},
            question->context);
}

static void tell_variables(struct question *question)
{
    const struct scopes *scopes = &question->model->scopes;
    const char *inlined = NULL;
    for (const struct scope *scope = scope_of(question->model, question->routine); scope;
         scope = scope_child_at(scopes, scope, question->rva)) {
        inlined = scope->kind == SCOPE_INLINED ? scope->name.at : inlined;
        FOR_EACH (const struct local, local, locals_of(scopes, scope))
            tell_variable(question, local, inlined);
    }
}

/* Opening a file reads only what lines need, and runs no pass over the code. */
static bool prepare(m2d_program *program, m2d_report *report)
{
    if (program->is_ready_for_variables || !program->source)
        return true;
    if (!program->source->kind->by_parts) {
        static const struct pe_image no_image;
        struct code *code = &program->code;
        code_free(code); /* the survey that checked the source has no frames */
        code->skips_frames = false;
        code->image = program->source->image ? code->image : &no_image;
        program->is_ready_for_variables =
            !program->model.scopes.count || (add_frames(&program->model, code, report) &&
                                             place_locals(&program->model, code, report));
        code_free(code);
        return program->is_ready_for_variables;
    }
    struct source detailed = *program->source;
    struct model outline = {0};
    detailed.detail = DETAIL_ALL;
    program->variables = parts_open(&detailed, &outline, report);
    model_free(&outline);
    return program->is_ready_for_variables = program->variables;
}

bool m2d_variables(m2d_program *program, uint64_t rva,
                   void (*on_variable)(const m2d_variable *variable, void *context), void *context,
                   m2d_report *report)
{
    struct question question = {
        .program = program, .rva = (uint32_t)rva, .on_variable = on_variable, .context = context};
    if (!report_conclude(report, prepare(program, report)))
        return false;
    if (rva <= UINT32_MAX)
        question.model =
            program->variables ? parts_model_at(program->variables, question.rva) : &program->model;
    question.routine = question.model ? model_routine_at(question.model, question.rva) : NULL;
    if (question.routine)
        tell_variables(&question);
    buffer_close(&question.words);
    return report_conclude(report,
                           !program->variables || parts_take_faults(program->variables, report));
}
