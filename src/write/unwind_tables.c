#include "write/unwind_tables.h"

#include "code/win64_frames.h"
#include "write/dwarf/frames.h"

bool unwind_tables_make(struct unwind_tables *tables, const struct build *build, uint64_t rva,
                        m2d_report *report)
{
    const struct layout *layout = &build->model->layout;
    struct frames of_win64 = {0};
    bool has_unwind_data = build->image && layout->is64 && !build->options->no_frames;
    const struct frames *frames = has_unwind_data ? &of_win64 : &build->model->frames;
    *tables = (struct unwind_tables){0};
    bool succeeded =
        !has_unwind_data || win64_make_frames(build->image, build->model, &of_win64, report);
    if (succeeded && frames->count) {
        size_t stretch_count = 0;
        FOR_EACH (const struct frame_block, block, *frames)
            stretch_count += block->stretches.count;
        /* Every pointer in them is a distance, so they hold wherever the image is loaded. */
        uint64_t address = layout->base + rva;
        tables->frames_offset = align_up(eh_frame_header_size(stretch_count), 8);
        put_call_frames(layout, frames, EH_FRAME, address + tables->frames_offset, NULL,
                        &tables->frames);
        put_eh_frame_header(cursor_of(&tables->frames), address + tables->frames_offset, address,
                            &tables->header);
    }
    frames_free(&of_win64);
    return succeeded && !tables->header.has_failed && !tables->frames.has_failed;
}

void unwind_tables_free(struct unwind_tables *tables)
{
    buffer_close(&tables->header);
    buffer_close(&tables->frames);
}
