/* Gives a converted image its original bytes back. */
#include "convert/replacing.h"
#include "convert/workspace.h"
#include "pe/undo.h"

static bool write_original(struct workspace *space, const struct undo_record *record)
{
    struct digest digest;
    if (!digest_view(&record->original, space->threads, &digest, NULL, space->report))
        return false;
    if (!digest_equal(digest, record->original_digest))
        return FAIL(space->report, space->job->image,
                    "its undo record does not give the original back\nLink the program again.");
    struct staged *staged = workspace_write_image(space);
    space->job->outcome.bytes_added =
        (int64_t)record->original.size - (int64_t)space->current.file.size;
    return staged && check_output_replaceable(space, digest, NULL) &&
           staged_copy(staged, &record->original, space->report) &&
           workspace_publish(space, NULL, NULL);
}

static bool strip(struct workspace *space)
{
    if (!pe_is_converted(&space->current)) {
        space->job->outcome.status = M2D_SKIPPED;
        return space->job->is_from_folder ||
               FAIL(space->report, space->job->image,
                    "the image was not converted by map2dwarf: it has no undo record\n"
                    "There is nothing to strip.");
    }
    if (pe_conversion_facts(&space->current).added & DROPPED_DEBUG_DATA)
        return FAIL(space->report, space->job->image,
                    "it was written with --drop-debug-data, so its original cannot be restored\n"
                    "Use the file that it was made from.");
    struct restored restored = {0};
    bool succeeded = undo_open(&restored, &space->current,
                               space->options->drop_signature ? UNDO_SEALED_OR_SIGNED : UNDO_SEALED,
                               space->threads, space->report) &&
                     write_original(space, &restored.record);
    free(restored.memory);
    return succeeded;
}

bool strip_image(struct job *job, struct settings *settings)
{
    struct workspace space;
    bool succeeded = workspace_open(&space, job, settings) && strip(&space);
    workspace_close(&space);
    return succeeded;
}
