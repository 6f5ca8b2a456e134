/* Frames as DWARF's call frame information. */
#ifndef WRITE_DWARF_FRAMES_H
#define WRITE_DWARF_FRAMES_H

#include "model/model.h"

enum frame_section { DEBUG_FRAME, EH_FRAME };

/* Writes nothing if there are no frames. `place` says where the first byte will lie: in .eh_frame
 * its address, and in .debug_frame its offset. Stretches that start in `framed`, which is sorted
 * and may be NULL, are left out. */
void put_call_frames(const struct layout *layout, const struct frames *frames,
                     enum frame_section section, uint64_t place, const struct span_list *framed,
                     struct buffer *out);

static inline uint64_t eh_frame_header_size(size_t stretch_count)
{
    return 12 + 8 * (uint64_t)stretch_count;
}

/* The sorted table by which unwinders search an .eh_frame that put_call_frames has written. */
void put_eh_frame_header(struct cursor eh_frame, uint64_t eh_frame_address, uint64_t address,
                         struct buffer *out);

#endif
