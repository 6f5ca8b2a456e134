#include "code/passes.h"

bool add_frames(struct model *model, struct code *code, m2d_report *report)
{
    if (!code_survey(code, model, report))
        return false;
    frames_free(&model->frames);
    model->frames = code->survey.frames;
    code->survey.frames = (struct frames){0};
    return true;
}

/* The first makes the survey, which the last two use. Locals need the frames. */
static code_pass *const PASSES[] = {add_frames, place_locals, rebase_cfa_locals,
                                    add_unlisted_routines, name_thunks};

bool run_code_passes(struct model *model, struct code *code, m2d_report *report)
{
    static const struct pe_image no_image;
    code->image = code->image ? code->image : &no_image;
    for (size_t i = 0; i < COUNT_OF(PASSES); i++)
        if (!PASSES[i](model, code, report))
            return false;
    return true;
}
