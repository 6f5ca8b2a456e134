/* The model's share of the build id. It hashes meaning, never the bytes of the source, so a map's
 * line ends or encoding do not show in the result. */
#include <stddef.h>

#include "base/parallel.h"
#include "model/model.h"

enum { ROUTINES_PER_TASK = 1 << 15, LINES_PER_TASK = 1 << 19 };

struct hashing {
    const struct model *model;
    size_t routine_tasks, line_tasks;
    struct digest *parts;
};

/* In pieces of one size, so that it does not show when the buffer was drained. */
static bool fold_in(void *digest, uint64_t offset, const void *bytes, size_t size)
{
    (void)offset;
    for (size_t at = 0; at < size; at += BUFFER_CHUNK)
        digest_extend(digest, (const char *)bytes + at, MIN(size - at, (size_t)BUFFER_CHUNK));
    return true;
}

static void put_routines(const struct model *model, size_t first, struct buffer *out)
{
    struct routines routines = {model->routines.items + first,
                                MIN(model->routines.count - first, (size_t)ROUTINES_PER_TASK)};
    FOR_EACH (const struct routine, routine, routines) {
        uint32_t numbers[] = {routine->start, routine->size, routine->first_line,
                              routine->line_count, routine->scope};
        put_bytes(out, numbers, sizeof numbers);
        buffer_drain(out);
    }
    put_routine_names(routines, out);
    buffer_drain(out);
}

/* Pages show how the source was divided for reading, so the lines are hashed without them. */
static void put_lines(struct lines lines, struct buffer *out)
{
    enum { AT_ONCE = 4096 };
    for (size_t first = 0; first < lines.count; first += AT_ONCE) {
        uint8_t *at = buffer_room(out, AT_ONCE * sizeof(struct line));
        if (!at)
            return;
        for (size_t i = first; i < MIN(first + AT_ONCE, lines.count); i++) {
            struct line line = line_in(lines, i);
            at = store(store(store(at, line.rva, 4), line.number, 4), line.file, 4);
        }
        buffer_advance(out, at);
        buffer_drain(out);
    }
}

/* For the structures whose last field is their name. */
static void put_named(struct buffer *out, const void *item, const struct text *name)
{
    put_bytes(out, item, (size_t)((const char *)name - (const char *)item));
    put_string(out, *name);
    buffer_drain(out);
}

static void put_types_and_scopes(const struct model *model, struct buffer *out)
{
    const struct scopes *scopes = &model->scopes;
    FOR_EACH (const struct type, type, model->types)
        put_named(out, type, &type->name);
    FOR_EACH (const struct member, member, model->types.members)
        put_named(out, member, &member->name);
    FOR_EACH (const struct scope, scope, *scopes)
        put_named(out, scope, &scope->name);
    FOR_EACH (const struct local, local, scopes->locals)
        put_named(out, local, &local->name);
    put_bytes(out, scopes->spans.items, scopes->spans.count * sizeof(struct span));
    put_bytes(out, scopes->locations.items, scopes->locations.count * sizeof(struct location));
    put_bytes(out, scopes->expressions.items, scopes->expressions.count);
}

static void put_the_rest(const struct model *model, struct buffer *out)
{
    FOR_EACH (const struct unit, unit, model->units) {
        put_string(out, unit->name);
        put_number(out, unit->language, 1);
    }
    put_bytes(out, &model->frames.origin, sizeof model->frames.origin);
    FOR_EACH (const struct text, file, model->files)
        put_string(out, *file);
    put_bytes(out, model->file_facts,
              model->file_facts ? model->files.count * sizeof *model->file_facts : 0);
    put_bytes(out, model->ranges.items, model->ranges.count * sizeof(struct range));
    FOR_EACH (const struct variable, variable, model->variables) {
        put_number(out, variable->rva, 4);
        put_number(out, variable->unit, 4);
        put_number(out, variable->type, 4);
        put_string(out, variable->name);
        buffer_drain(out);
    }
}

static bool hash_part(void *context, size_t task, m2d_report *report)
{
    (void)report;
    const struct hashing *hashing = context;
    const struct model *model = hashing->model;
    struct buffer out = {.sink = fold_in, .context = &hashing->parts[task]};
    if (task < hashing->line_tasks) {
        size_t first = task * LINES_PER_TASK;
        put_lines(
            lines_between(&model->lines, first, MIN(model->lines.count, first + LINES_PER_TASK)),
            &out);
    } else if (task - hashing->line_tasks < hashing->routine_tasks) {
        put_routines(model, (task - hashing->line_tasks) * ROUTINES_PER_TASK, &out);
    } else {
        put_the_rest(model, &out);
        put_types_and_scopes(model, &out);
    }
    return buffer_close(&out);
}

bool model_digest(const struct model *model, unsigned threads, struct digest *digest,
                  m2d_report *report)
{
    struct hashing hashing = {
        .model = model,
        .routine_tasks = (model->routines.count + ROUTINES_PER_TASK - 1) / ROUTINES_PER_TASK,
        .line_tasks = (model->lines.count + LINES_PER_TASK - 1) / LINES_PER_TASK,
    };
    size_t count = hashing.routine_tasks + hashing.line_tasks + 1;
    hashing.parts = array_zeroed(count, sizeof *digest);
    bool succeeded =
        hashing.parts && parallel_run(count, count > 3 ? threads : 1, hash_part, &hashing, report);
    if (succeeded)
        digest_extend(digest, hashing.parts, count * sizeof *digest);
    free(hashing.parts);
    return succeeded;
}
