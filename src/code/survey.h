/* Walks all of an image's code, from the routines that a source lists, in time linear in its size.
 *
 * The first round walks each piece knowing nothing of the others, and assumes what their routines
 * pop. Later rounds go back to the pieces that this was not enough for, and to those that new calls
 * lead into. */
#ifndef CODE_SURVEY_H
#define CODE_SURVEY_H

#include "code/knowledge.h"
#include "model/model.h"

struct survey {
    struct procedures procedures; /* those that are not listed, and those that only jump on */
    struct frames frames;         /* only for Win32 */
};

/* A name that map2dwarf made up is for code with lines, which need not start a routine. */
static inline bool is_listed_routine(const struct routine *routine)
{
    return routine->naming != NAMING_MADE_UP;
}

/* Finds nothing in code that is not x86 or x64. survey_free must follow. */
bool survey_code(struct survey *survey, const struct pe_image *image, const struct model *model,
                 bool wants_frames, unsigned threads, m2d_report *report);
void survey_free(struct survey *survey);

#endif
