#include "query/parts.h"

#include <pthread.h>
#include <stdatomic.h>

typedef _Atomic(struct model *) shared_model;

struct parts {
    struct source source;
    void *reader;
    struct layout layout;
    struct part_index index;
    shared_model *models; /* for each part, and then for the whole; NULL until it is read */
    struct model nothing; /* stands for one that could not be read */
    pthread_mutex_t lock; /* over the reader, the source and the faults */
    m2d_report faults;
};

static bool read_model(struct parts *parts, uint32_t part, struct model *model, m2d_report *report)
{
    if (part == parts->index.part_count) {
        bool succeeded = source_read(&parts->source, model) || parts->source.is_empty;
        report_adopt(succeeded ? NULL : report, &parts->source.fault);
        return succeeded;
    }
    model->layout = parts->layout;
    return parts->source.kind->by_parts->read(parts->reader, part, model, report) &&
           model_finish(model, &(struct dropped){0});
}

static const struct model *model_of(struct parts *parts, uint32_t part)
{
    struct model *model = atomic_load_explicit(&parts->models[part], memory_order_acquire);
    if (model)
        return model;
    pthread_mutex_lock(&parts->lock);
    if (!(model = parts->models[part])) {
        m2d_report report = {0};
        model = array_zeroed(1, sizeof *model);
        if (!report_conclude(&report, model && read_model(parts, part, model, &report))) {
            if (model)
                model_free(model);
            free(model);
            model = &parts->nothing;
        }
        report_adopt(&parts->faults, &report);
        parts->models[part] = model;
    }
    pthread_mutex_unlock(&parts->lock);
    return model;
}

static bool place_unplaced(struct parts *parts)
{
    FOR_EACH (const uint32_t, part, parts->index.unplaced)
        FOR_EACH (const struct range, range, model_of(parts, *part)->ranges)
            if (!ARRAY_PUSH(parts->index.spans,
                            (struct part_span){range->start, range->end, *part}))
                return false;
    return true;
}

/* Of several parts that claim one address, as when the linker has folded routines, the first has
 * it. That is what reading the whole gives too. */
static bool sort_spans(struct part_index *index)
{
    size_t kept = 0;
    if (!ARRAY_SORT(index->spans))
        return false;
    FOR_EACH (const struct part_span, span, index->spans) {
        struct part_span *last = kept ? &index->spans.items[kept - 1] : NULL;
        if (last && last->part == span->part && span->start <= last->end)
            last->end = MAX(last->end, span->end);
        else if (!last || last->start != span->start)
            index->spans.items[kept++] = *span;
        else if (span->end > last->end)
            *last = *span;
    }
    index->spans.count = kept;
    return true;
}

struct parts *parts_open(const struct source *source, struct model *outline, m2d_report *report)
{
    struct parts *parts = array_zeroed(1, sizeof *parts);
    if (!parts)
        return NULL;
    parts->source = *source;
    parts->source.fault = (m2d_report){0};
    parts->source.unstated_code = (struct unit_spans){0};
    pthread_mutex_init(&parts->lock, NULL);
    bool succeeded =
        source->kind->by_parts->open(&parts->source, &parts->layout, &parts->index, &parts->reader,
                                     report) &&
        (parts->models = array_zeroed(parts->index.part_count + 1, sizeof *parts->models)) &&
        !has_mishap() && place_unplaced(parts) && parts_take_faults(parts, report) &&
        sort_spans(&parts->index);
    outline->layout = parts->layout;
    if (succeeded && model_finish(outline, &(struct dropped){0}))
        return parts;
    parts_close(parts);
    return NULL;
}

void parts_close(struct parts *parts)
{
    if (!parts)
        return;
    for (uint32_t i = 0; parts->models && i <= parts->index.part_count; i++) {
        struct model *model = parts->models[i];
        if (model && model != &parts->nothing) {
            model_free(model);
            free(model);
        }
    }
    parts->source.kind->by_parts->close(parts->reader);
    source_free(&parts->source);
    free(parts->models);
    free(parts->index.spans.items);
    free(parts->index.unplaced.items);
    m2d_report_free(&parts->faults);
    pthread_mutex_destroy(&parts->lock);
    free(parts);
}

const struct model *parts_whole_model(struct parts *parts)
{
    const struct model *model = model_of(parts, parts->index.part_count);
    return model == &parts->nothing ? NULL : model;
}

bool parts_have_code(struct parts *parts)
{
    return parts->index.spans.count ||
           (parts->index.is_partial && model_of(parts, parts->index.part_count)->routines.count);
}

const struct model *parts_model_at(struct parts *parts, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(parts->index.spans, rva);
    const struct part_span *span = index == NONE ? NULL : &parts->index.spans.items[index];
    const struct model *model = span && rva < span->end ? model_of(parts, span->part) : NULL;
    if (!parts->index.is_partial)
        return model;
    const struct routine *routine = model ? model_routine_at(model, rva) : NULL;
    return routine && routine->naming != NAMING_MADE_UP ? model : parts_whole_model(parts);
}

bool parts_take_faults(struct parts *parts, m2d_report *report)
{
    pthread_mutex_lock(&parts->lock);
    bool is_sound = !m2d_report_message(&parts->faults, 0);
    report_adopt(report, &parts->faults);
    pthread_mutex_unlock(&parts->lock);
    return is_sound;
}
