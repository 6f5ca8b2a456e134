/* The state of one conversion, which its steps share. */
#ifndef CONVERT_CONVERSION_H
#define CONVERT_CONVERSION_H

#include "convert/workspace.h"
#include "pe/scrub.h"

struct conversion {
    struct workspace space;
    struct pe_original original;
    struct pe_scrubbed scrubbed;      /* with --drop-debug-data, the original without it */
    struct pe_original *to_be_edited; /* the one of those two that the result is made from */
    struct sources sources;
    struct kept_debug kept; /* its source is NULL if there is nothing to keep */
    struct source *chosen;  /* the one that was read first */
    struct code code;
    struct model model;
    struct digest program;   /* see program_identity */
    bool reads_its_own_td32; /* so its debug directory must stay as it is */
    struct build_id id;
    struct staged *sides[OUTPUT_KIND_COUNT];
    struct staged *stored_pdb, *stored_debug_file, *stored_image; /* the symbol store's copies */
    struct pe_result result; /* its image is the one that the side files belong to */
};

/* identity.c */

/* Sets the build id: a new one, or one that the image keeps. */
bool choose_build_id(struct conversion *conversion);

/* A digest that stays the same when a program is changed and built again, and that tells it from
 * other programs as far as their content can. The model must not be filtered. */
struct digest program_identity(const struct model *model, const struct pe_image *image);

/* skipping.c: true if the job is over, and its outcome says so. The sources have been found. */
bool skip_if_nothing_to_do(struct conversion *conversion);

/* jcl_traces.c: sets reads_its_own_td32, and refuses what would cost a program its stack traces. */
bool check_jcl_traces(struct conversion *conversion);

/* own_debug_data.c: the debug data that the image was linked with. */

/* Sets to_be_edited, and refuses an image that an edit would harm. */
bool prepare_edit(struct conversion *conversion);

/* Warns if names stay in an image that was meant to have none, if the program needs what is
 * dropped, or if paths stay that were to be rewritten. */
void warn_of_own_debug_data(const struct conversion *conversion);
void warn_of_lost_traces(const struct conversion *conversion, const char *reader, const char *data);

/* write.c: writes all that was asked for, and publishes nothing. */
bool write_outputs(struct conversion *conversion);

/* symbol_store.c */

/* Stages copies of the finished image, PDB and debug file. */
bool store_stage(struct conversion *conversion);

/* Holds those copies against what the store has by now, so that nothing in it is lost. */
bool store_settle(struct conversion *conversion);

#endif
