#include "code/passes.h"

static const struct code_pass *const PASSES[] = {&PLACE_LOCALS_PASS};

bool run_code_passes(struct model *model, const struct pe_image *image, m2d_report *report)
{
    static const struct pe_image no_image;
    struct code code = {0};
    bool succeeded = true;
    for (size_t i = 0; i < COUNT_OF(PASSES) && succeeded; i++)
        if (PASSES[i]->applies(model))
            succeeded = (code.image || code_load(&code, image ? image : &no_image, report)) &&
                        PASSES[i]->run(model, &code, report);
    code_free(&code);
    return succeeded;
}
