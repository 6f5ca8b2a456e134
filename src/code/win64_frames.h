/* Win64's unwind data as frames, for tools that cannot read it. */
#ifndef CODE_WIN64_FRAMES_H
#define CODE_WIN64_FRAMES_H

#include "model/model.h"
#include "pe/image.h"

/* Adds to empty frames. The model's routines that have no unwind data are leaves. */
bool win64_make_frames(const struct pe_image *image, const struct model *model,
                       struct frames *frames, m2d_report *report);

#endif
